"""Reads aNLI, COPA and e-CARE as multiple-choice questions. A file's columns say which it is."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import more_itertools

from cer_plugin.errors import InputError
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike
from cer_plugin.formats import anli
from cer_plugin.formats.causal_choice import COPA_SUPERGLUE, COPA_XML, ECARE
from cer_plugin.formats.sample import warn_if_sample
from cer_plugin.records import PosedQuestion

_READERS = {
    anli.LAYOUT: anli.question_from_row,
    **{known.layout: known.question for known in (ECARE, COPA_SUPERGLUE, COPA_XML)},
}


def question_from_row(row: Row, *, labelled: bool = True) -> PosedQuestion:
    """The format with the most columns present reads the row, so that an error names the missing one."""
    layout = max(_READERS, key=lambda layout: row.count_of(layout.columns))
    return _READERS[layout](row, labelled=labelled)


def read_unlabelled_questions(path: PathLike, options: ReadOptions = NO_OPTIONS) -> Iterator[PosedQuestion]:
    return (question_from_row(row, labelled=False) for row in _rows(path, options))


def read_questions(
    path: PathLike, labels: PathLike | None = None, options: ReadOptions = NO_OPTIONS
) -> Iterator[PosedQuestion]:
    """Either every row has a label or none has. `labels` is aNLI's label file, if not the one beside."""
    labels = labels or anli.label_file_beside(path)
    answers = None if labels is None else iter(_aligned_answers(path, labels, options))
    labelled = None
    for row in _rows(path, options):
        question = question_from_row(row)
        if answers is not None:
            question = _with_answer(question, next(answers), row, labels)
        if labelled is None:
            labelled = question.answer is not None
            warn_if_sample(path, row.get("source"))
        if labelled != (question.answer is not None):
            raise row.error(
                "has no label, but the rows above have" if labelled else "is the first with a label"
            )
        yield question


def _rows(path: PathLike, options: ReadOptions) -> Iterator[Row]:
    return read_rows(path, list(_READERS), options)


def _aligned_answers(path: PathLike, labels: PathLike, options: ReadOptions) -> list[int]:
    """Counted first, because a reader may stop before the end, where a missing line would show."""
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(path, None, "must be a file, to be aligned with its label file")
    answers = list(anli.read_label_file(labels))
    if (rows := more_itertools.ilen(_rows(path, options))) != len(answers):
        raise InputError(labels, None, f"holds {len(answers):,} labels, but {path} has {rows:,} rows")
    return answers


def _with_answer(question: PosedQuestion, answer: int, row: Row, labels: PathLike | None) -> PosedQuestion:
    if question.answer not in (None, answer):
        raise row.error(f"its label differs from the one in {labels}")
    return replace(question, answer=answer)
