"""The rows that `cer score` and `allennlp predict` write: one for each input row, in order."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.row import ID_COLUMNS, excerpt, fold_name, text_fault
from cer_plugin.files.text import PathLike
from cer_plugin.nn.tokenizer import too_long
from cer_plugin.records import LABELS, Pair
from cer_plugin.scoring.inputs import make_room
from cer_plugin.scoring.scorer import CausalScorer

JsonRow = dict[str, Any]

_ANSWER_KEYS = ("label", "probabilities", "truncated", "error", "attention")
_ROWS_AT_ONCE = 512


class RowErrors:
    """What becomes of a row that cannot be scored.

    With a `path`, the row gets an `error`, and `finish` raises once all are done. Without, it raises at once.
    """

    def __init__(self, path: PathLike | None = None, *, truncate: bool, option: str = "--truncate") -> None:
        self._path, self._truncate, self._option = path, truncate, option
        self._rows = self._failed = 0
        self._first: tuple[int | None, str] = None, ""

    def of_length(self, fault: str | None, item: str) -> str | None:
        return too_long(item, fault, self._option) if fault and not self._truncate else None

    def count(self, error: str | None, line: int | None = None) -> None:
        """Call it for every row, in order."""
        self._rows += 1
        if error is None:
            return
        if self._path is None:
            raise UserError(error)
        self._failed += 1
        if self._failed == 1:
            self._first = line, error if line else f"row {self._rows}: {error}"

    def finish(self) -> None:
        if self._path is not None and self._failed:
            line, error = self._first
            total = f'{self._failed:,} of {self._rows:,} rows have an "error" in place of an answer'
            raise InputError(self._path, line, f"{error} ({total})")


def answered(cells: Mapping[str, Any], answer: Mapping[str, Any]) -> JsonRow:
    """The user's cells and then the answer. Their own `label` becomes `input_label`, and so on."""
    renamed = make_room(cells, _ANSWER_KEYS)
    return {**{renamed.get(name, name): cell for name, cell in cells.items()}, **answer}


def flattened(row: JsonRow) -> JsonRow:
    """A scored row for a sheet: a column for each probability, and the same columns in every row."""
    shares = row.get("probabilities", {})
    answer = {"label": row.get("label"), **{label: shares.get(label) for label in LABELS}}
    answer |= {"truncated": row.get("truncated"), "error": row.get("error")}
    cells = {name: cell for name, cell in row.items() if name not in _ANSWER_KEYS}
    if any(
        name != "id" and fold_name(name) in ID_COLUMNS and cell == row.get("id")
        for name, cell in cells.items()
    ):
        cells.pop("id", None)  # It only repeats the user's own column.
    # To a table's reader, `Label` and `label` are one name.
    renamed = make_room(cells, [name for name in cells if fold_name(name) in map(fold_name, answer)])
    return {**{renamed.get(name, name): cell for name, cell in cells.items()}, **answer}


def cells_of(pair: Pair) -> JsonRow:
    named = {} if pair.id is None else {"id": pair.id}
    wrong = {} if pair.distractor is None else {"distractor": pair.distractor}
    return {**named, "sentence1": pair.sentence1, "sentence2": pair.sentence2, **wrong, **pair.columns}


def score_rows(scorer: CausalScorer, pairs: Iterable[Pair], errors: RowErrors) -> Iterator[JsonRow]:
    """Streams, so memory does not grow with the rows."""
    remaining = iter(pairs)
    while chunk := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
        yield from map(answered, map(cells_of, chunk), _answers(scorer, chunk, errors))


def _answers(scorer: CausalScorer, pairs: Sequence[Pair], errors: RowErrors) -> Iterator[JsonRow]:
    texts = [(pair.sentence1, pair.sentence2) for pair in pairs]
    failures = list(map(_text_error, texts))
    sound = [index for index, failure in enumerate(failures) if not failure]
    faults = dict(zip(sound, scorer.length_faults(texts[index] for index in sound), strict=True))
    for index, pair in enumerate(pairs):
        if fault := faults.get(index):
            failures[index] = errors.of_length(fault, f"the pair with {excerpt(max(texts[index], key=len))}")
        errors.count(failures[index], pair.line)
    scored = (sides for sides, failure in zip(texts, failures, strict=True) if not failure)
    scores = iter(scorer.score(scored, truncate=True).tolist())
    for index, failure in enumerate(failures):
        if failure:
            yield {"error": failure}
        else:
            row = dict(zip(LABELS, next(scores), strict=True))
            yield {
                "label": max(row, key=row.__getitem__),
                "probabilities": row,
                "truncated": bool(faults[index]),
            }


def _text_error(texts: tuple[str, str]) -> str | None:
    faults = ((number, text_fault(text)) for number, text in enumerate(texts, 1))
    return next((f"'sentence{number}' {fault}" for number, fault in faults if fault), None)
