"""Abductive NLI: two observations, and two hypotheses of which one explains what came between."""

import re
from collections.abc import Iterator
from pathlib import Path

from cer_plugin.errors import InputError
from cer_plugin.files.header import Layout
from cer_plugin.files.output_kinds import ANLI_SUBMISSION
from cer_plugin.files.outputs import open_atomic, refuse_overwriting
from cer_plugin.files.row import Row
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike, read_lines
from cer_plugin.records import PosedQuestion

LAYOUT = Layout(("obs1", "obs2", "hyp1", "hyp2"))
ANSWERS = {"1": 0, "2": 1}


def question_from_row(row: Row, *, labelled: bool = True) -> PosedQuestion:
    cells = {name: row.text(name) for name in LAYOUT.columns}
    choices = tuple(
        {"obs1": cells["obs1"], "hypothesis": cells[name], "obs2": cells["obs2"]} for name in ("hyp1", "hyp2")
    )
    answer = row.choice("label", ANSWERS) if labelled and row.has_label("label") else None
    ids = {name: id for name, id in (("id", row.id), ("story_id", row.get("story_id"))) if id is not None}
    cells = ids | cells | ({} if labelled else row.as_typed(without=LAYOUT.columns))
    return PosedQuestion(choices, answer, next(iter(ids.values()), None), cells=cells, first_label=1)


def label_file_beside(path: PathLike) -> Path | None:
    """`dev-labels.lst` for `dev.jsonl`, compressed or not."""
    file = Path(path)
    stem = re.sub(r"\.\w+(\.(gz|bz2|xz|zst))?$", "", file.name)
    beside = (file.parent / f"{stem}-labels.lst{packing}" for packing in ("", ".gz", ".bz2", ".xz", ".zst"))
    return next(filter(Path.is_file, beside), None)


def read_label_file(path: PathLike) -> Iterator[int]:
    for number, line in read_lines(path):
        if line.strip():
            yield Row(path, number, {"label": line.strip()}).choice("label", ANSWERS)


def write_leaderboard(predictions: PathLike, path: PathLike) -> int:
    """Write one label a line, in the order of the input, and return the number of lines."""
    refuse_overwriting(path, [predictions])
    ANLI_SUBMISSION.refuse_other_file(path)
    if Path(path).is_file() and Path(path).resolve().name.endswith("-labels.lst"):
        raise InputError(path, None, "holds a data set's true labels; choose another output")
    labels = []
    for row in read_rows(predictions, [LAYOUT]):
        if row.get("probabilities") is None or row.get("obs1") is None:
            raise InputError(predictions, row.line, "is not a prediction of `allennlp predict` on aNLI")
        labels.append(row.choice("label", ANSWERS) + 1)
    with open_atomic(path) as file:
        file.writelines(f"{label}\n" for label in labels)
    return len(labels)
