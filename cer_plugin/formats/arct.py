"""The Argument Reasoning Comprehension Task: a reason, a claim, and two warrants of which one links them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cer_plugin.files.header import Layout
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row, excerpt, fold_name
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike
from cer_plugin.formats.arct_answers import LABEL_COLUMN, PUBLISHED_TRUTHS, label_of, read_answers
from cer_plugin.formats.sample import warn_if_sample
from cer_plugin.records import Question

LAYOUT = Layout(("reason", "claim", "warrant0", "warrant1"))

_PUBLISHED_UNLABELLED = "test-only-data.txt"


@dataclass(frozen=True, slots=True)
class Argument:
    reason: str
    claim: str
    warrant0: str
    warrant1: str
    label: int | None = None
    id: Any = None
    columns: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The row's other columns. Its answer is named `label` here, however the file names it."""

    @property
    def question(self) -> Question:
        shared = {"reason": self.reason, "claim": self.claim}
        choices = tuple({**shared, "warrant": warrant} for warrant in (self.warrant0, self.warrant1))
        return Question(choices, self.label, self.id)

    @classmethod
    def of_question(cls, question: Question) -> "Argument":
        first, second = question.choices
        warrants = first["warrant"], second["warrant"]
        return cls(first["reason"], first["claim"], *warrants, question.answer, question.id)


def unlabelled_argument(row: Row) -> Argument:
    reason, claim, warrant0, warrant1 = map(row.text, LAYOUT.columns)
    columns = row.as_typed(without=(*LAYOUT.columns, "id", fold_name(LABEL_COLUMN)))
    if (label := row.get(LABEL_COLUMN)) is not None:
        columns["label"] = label  # Under its own name, `cer arct score` would take it for the prediction.
    return Argument(reason, claim, warrant0, warrant1, id=row.id, columns=columns)


def argument_from_row(row: Row) -> Argument:
    return replace(unlabelled_argument(row), label=label_of(row))


def read_unlabelled_arguments(path: PathLike, options: ReadOptions = NO_OPTIONS) -> Iterator[Argument]:
    return map(unlabelled_argument, read_rows(path, [LAYOUT], options))


def read_arguments(
    path: PathLike, truth: PathLike | None = None, options: ReadOptions = NO_OPTIONS
) -> Iterator[Argument]:
    """Either every row has a label or none has. With `truth`, labels are looked up there by id.

    The published test-only-data.txt finds the truth.txt or test-only-labels.txt beside it.
    """
    truth = truth or _published_truth(Path(path))
    answers = None if truth is None else read_answers(truth, options)
    labelled = None
    for row in read_rows(path, [LAYOUT], options):
        argument = argument_from_row(row)
        if answers is not None:
            argument = replace(argument, label=_look_up(row, argument.label, answers, truth))
        if labelled is None:
            labelled = argument.label is not None
            warn_if_sample(path, row.get("source"))
        if labelled != (argument.label is not None):
            have = (
                "has no label, but the rows above have" if labelled else "has a label, but no row above has"
            )
            raise row.error(f"{have} one in '{LABEL_COLUMN}'")
        yield argument


def _published_truth(path: Path) -> Path | None:
    names = PUBLISHED_TRUTHS if path.name == _PUBLISHED_UNLABELLED else ()
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def _look_up(row: Row, own_label: int | None, answers: dict[str, int], truth: PathLike | None) -> int:
    if row.id is None:
        raise row.error(f"has no id to look up in {truth}")
    label = answers.get(str(row.id).strip())
    if label is None:
        raise row.error(f"the id {excerpt(row.id)} is not in {truth}")
    if own_label not in (None, label):
        raise row.error(f"the label is {own_label} here, but {label} in {truth}")
    return label
