"""ARCT answers by id: truth files, official submissions, and their accuracy."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.header import Layout
from cer_plugin.files.output_kinds import ARCT_SUBMISSION
from cer_plugin.files.outputs import open_atomic, refuse_overwriting
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.tables import read_rows, text_rows
from cer_plugin.files.text import PathLike

PUBLISHED_TRUTHS = ("truth.txt", "test-only-labels.txt")
LABEL_COLUMN = "correctLabelW0orW1"

_LABEL_COLUMNS = (LABEL_COLUMN, "label")
_SEPARATORS = re.compile(r"[\s,;|]+")
_WRITABLE_ID = re.compile(r"[^\s,;|#\"{\[][^\s,;|\"]*")


@dataclass(frozen=True)
class Score:
    correct: int
    total: int

    def __str__(self) -> str:
        return f"accuracy {self.correct / self.total:.4f} ({self.correct}/{self.total})"


def label_of(row: Row) -> int | None:
    column = next((column for column in _LABEL_COLUMNS if row.has_label(column)), None)
    return None if column is None else row.choice(column, {"0": 0, "1": 1})


def read_answers(path: PathLike, options: ReadOptions = NO_OPTIONS) -> dict[str, int]:
    """From `ID LABEL` lines, a labelled ARCT file, or the output of `allennlp predict`."""
    answers: dict[str, int] = {}
    for row in read_rows(path, [Layout(("id",))], options, _answer_rows):
        label = label_of(row)
        if row.id is None or label is None:
            raise row.error(f"has no {'id' if row.id is None else 'label'}")
        name = str(row.id).strip()
        if name in answers:
            raise row.error(f"the id {excerpt(name)} occurs twice")
        answers[name] = label
    return answers


def _answer_rows(
    path: PathLike, source: Iterator[tuple[int, str]], layouts: Sequence[Layout]
) -> Iterator[Row]:
    lines = more_itertools.peekable(source)
    while lines and not _cells(lines.peek()[1]):
        next(lines)
    first = lines.peek((0, ""))[1]
    names = [fold_name(cell) for cell in _cells(first)]
    # A table has other columns, or these two in another order. A comment may say anything.
    is_table = "id" in names and names[::2] != ["id"] and not first.startswith("# ")
    if is_table or first.lstrip().startswith(("{", "[")):
        yield from text_rows(path, lines, layouts)
        return
    for number, line in lines:
        cells = _cells(line)
        if not cells or cells[0].startswith("#") or fold_name(cells[-1]) in map(fold_name, _LABEL_COLUMNS):
            continue
        if len(cells) != 2:
            raise InputError(path, number, f"expected an id and a label, found {excerpt(line)}")
        yield Row(path, number, {"id": cells[0], "label": cells[1]})


def _cells(line: str) -> list[str]:
    return [cell for cell in _SEPARATORS.split(line.replace('"', "")) if cell]


def write_submission(predictions: PathLike, path: PathLike) -> int:
    """Write the official format, one `ID LABEL` a line, and return the number of lines."""
    refuse_overwriting(path, [predictions])
    ARCT_SUBMISSION.refuse_other_file(path)
    if Path(path).is_file() and Path(path).resolve().name in PUBLISHED_TRUTHS:
        raise InputError(path, None, "holds a data set's true labels; choose another output")
    answers = read_answers(predictions)
    for name in answers:
        if not _WRITABLE_ID.fullmatch(name):
            cause = f"the id {excerpt(name)} holds a space or a mark that a submission cannot"
            raise InputError(predictions, None, cause)
    with open_atomic(path) as file:
        file.writelines(f"{name} {label}\n" for name, label in answers.items())
    return len(answers)


def score(submission: PathLike, truth: PathLike, options: ReadOptions = NO_OPTIONS) -> Score:
    """Both files must hold exactly the same ids, in any order."""
    given, right = read_answers(submission, options), read_answers(truth, options)
    if missing := _only_in(right, given):
        cause = f"lacks {len(missing)} of the {len(right)} ids in {truth}, such as {excerpt(missing[0])}"
        raise InputError(submission, None, cause)
    if extra := _only_in(given, right):
        raise InputError(
            submission, None, f"{truth} lacks {len(extra)} of its ids, such as {excerpt(extra[0])}"
        )
    return Score(sum(given[name] == label for name, label in right.items()), len(right))


def _only_in(these: Mapping[str, int], those: Mapping[str, int]) -> list[str]:
    return [name for name in these if name not in those]
