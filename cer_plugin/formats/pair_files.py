"""Reads every corpus as pairs. A file's columns say which corpus it is."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.header import Layout
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import Row
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike
from cer_plugin.formats import atomic, causal_choice, plain_pairs, roc
from cer_plugin.records import Pair

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PairFormat:
    name: str
    layout: Layout
    pairs: Callable[[Row, Counter[str]], Iterable[Pair]]
    """Turns a row into pairs, and counts by reason what it leaves out."""


def _one_per_row(convert: Callable[[Row], Pair]) -> Callable[[Row, Counter[str]], Iterable[Pair]]:
    return lambda row, _: (convert(row),)


def read_pairs(
    path: PathLike,
    format: str = "auto",
    *,
    labelled: bool = False,
    left_out: Counter[str] | None = None,
    without_stories: roc.AnliStories | None = None,
    keep_columns: bool = True,
    options: ReadOptions = NO_OPTIONS,
) -> Iterator[Pair]:
    """Stream a file's pairs. With `labelled`, a row without a label is an error.

    What the format leaves out is added to `left_out`, or logged if that is not given. That includes
    the ROC stories that are in `without_stories`. Training, which holds millions of pairs, turns
    `keep_columns` off, and `Pair.columns` then stays empty. `options` name the encoding, the sheet,
    and columns or labels of the user's own.
    """
    plain = partial(plain_pairs.pair_from_row, keep_columns=keep_columns, options=options)
    formats = _formats(plain, options, keep_columns, without_stories)
    candidates = [known for known in formats if format in ("auto", known.name)]
    if not candidates:
        names = ", ".join(dict.fromkeys(known.name for known in formats))
        raise UserError(f"unknown format '{format}'; expected auto, {names}")
    return _read(path, candidates, options, labelled, left_out)


def read_unlabelled_pairs(path: PathLike, options: ReadOptions = NO_OPTIONS) -> Iterator[Pair]:
    """Stream pairs to predict on. A label column of the user's own is not held to our label names."""
    formats = _formats(partial(plain_pairs.unlabelled_pair, options=options), options)
    return _read(path, formats, options, labelled=False, left_out=None)


def _formats(
    plain: Callable[[Row], Pair],
    options: ReadOptions,
    keep_columns: bool = True,
    without_stories: roc.AnliStories | None = None,
) -> list[PairFormat]:
    formats = [PairFormat("pairs", layout, _one_per_row(plain)) for layout in plain_pairs.layouts(options)]
    if options.first:
        return formats
    stories = partial(roc.pairs_from_row, without=without_stories)
    return [
        *formats,
        PairFormat("atomic", atomic.V4_LAYOUT, atomic.pairs_from_v4_row),
        PairFormat("atomic", atomic.TRIPLE_LAYOUT, atomic.pairs_from_triple),
        *(
            PairFormat(
                known.source, known.layout, _one_per_row(partial(known.pair, keep_columns=keep_columns))
            )
            for known in (causal_choice.ECARE, causal_choice.COPA_SUPERGLUE, causal_choice.COPA_XML)
        ),
        PairFormat("roc", roc.STORIES_LAYOUT, stories),
        PairFormat("roc", roc.CLOZE_LAYOUT, stories),
        PairFormat("roc", roc.COPES_LAYOUT, stories),
    ]


def _read(
    path: PathLike,
    candidates: list[PairFormat],
    options: ReadOptions,
    labelled: bool,
    left_out: Counter[str] | None,
) -> Iterator[Pair]:
    counts: Counter[str] = Counter() if left_out is None else left_out
    found: PairFormat | None = None
    item = None
    dropped_before = counts[roc.IN_ANLI]
    for row in read_rows(path, [known.layout for known in candidates], options):
        found = found or _closest(candidates, row)
        for item in found.pairs(row, counts):
            if labelled and item.label is None:
                raise row.error(plain_pairs.why_unlabelled(row, options))
            yield item
    # aNLI's evaluation data may take up a whole Story Cloze file.
    if item is None and counts[roc.IN_ANLI] == dropped_before:
        raise InputError(path, None, "the file holds no pairs")
    if left_out is None:
        for reason, count in counts.items():
            logger.warning("%s: left out %d: %s", path, count, reason)


def _closest(candidates: list[PairFormat], row: Row) -> PairFormat:
    """The format with the largest share of its columns present, so that an error names the missing one."""

    def fit(known: PairFormat) -> tuple[float, int]:
        present = row.count_of(known.layout.columns)
        # A story has all the columns of a pair, and more.
        return present / len(known.layout.columns), present

    return max(candidates, key=fit)
