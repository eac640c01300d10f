"""The steps of `cer dataset`, in order: read, deduplicate, split, and only then reverse and add negatives."""

import itertools
import json
import logging
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from cer_plugin import __version__
from cer_plugin.corpus.dataset.card import data_card
from cer_plugin.corpus.dataset.duplicates import distinct_rows
from cer_plugin.corpus.dataset.export import UsedKeys, exported_lines
from cer_plugin.corpus.dataset.folder import CARD, check_output, checksums, staging
from cer_plugin.corpus.dataset.inputs import input_files
from cer_plugin.corpus.dataset.splitting import Shares, assign_splits, seeded_order
from cer_plugin.corpus.dataset.spool import UNASSIGNED, Index, Spool
from cer_plugin.errors import UserError
from cer_plugin.files.dataset_manifest import FORMAT, FORMAT_VERSION, MANIFEST, SPLIT_FILES, SPLITS
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.formats.roc import AnliStories
from cer_plugin.records import NO_RELATION

logger = logging.getLogger(__name__)

_BUFFER_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class Options:
    seed: int = 0
    shares: Shares | None = None
    """Without them: files named for a split keep it, and the rest get their source's usual shares."""
    split_by: str = "document"
    reverse: Sequence[str] = ()
    """The splits that also get each pair's mirror."""
    negatives: int = 0
    anli: Sequence[Path] = ()
    """aNLI files whose stories are dropped."""
    keep_anli_stories: bool = False
    force: bool = False
    reading: ReadOptions = NO_OPTIONS


def build_dataset(inputs: Sequence[Path], output: Path, options: Options) -> dict[str, Any]:
    """Write the splits, the data card and the manifest into `output`; return the manifest."""
    files = input_files(inputs, divide_anew=bool(options.shares))
    check_output(output, files, options.force)
    anli = () if options.keep_anli_stories else options.anli
    left_out: Counter[str] = Counter()
    # The spool lies beside the output, because the system's temporary folder may be held in memory.
    with staging(output) as stage, tempfile.TemporaryFile(dir=stage, buffering=_BUFFER_BYTES) as spool_file:
        spool = Spool(spool_file, join_parts=options.split_by == "document")
        read = _read(files, spool, AnliStories(anli), left_out, options.reading)
        index = spool.finish()
        has_stories = any(kind.source == "roc" for kind in index.kinds)
        if has_stories and not anli and not options.keep_anli_stories:
            raise UserError(
                "aNLI's evaluation data is built on these ROC stories. To leave those stories out, run "
                "`cer fetch anli` with CER_DATA set, or give --anli FILE; to keep them, "
                "give --keep-anli-stories"
            )
        rows = _usable_rows(index, options, left_out)
        splits = assign_splits(
            index, rows, _groups(index, rows, options.split_by), options.shares, options.seed
        )
        named = index.named_split[rows]
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "written_by": f"cer-plugin {__version__}",
            "seed": options.seed,
            "split_by": options.split_by,
            "shares": options.shares,
            "inputs": read,
            "without_stories_of": [_shareable(file) for file in anli if has_stories],
            "moved": {
                f"{SPLITS[old]} to {SPLITS[new]}": count
                for old, new in itertools.combinations(range(len(SPLITS)), 2)
                if (count := int(np.count_nonzero((named == old) & (splits == new))))
            },
            "left_out": dict(sorted((+left_out).items())),
            "splits": _write_splits(stage, spool, index, rows, splits, options),
        }
        (stage / CARD).write_text(data_card(manifest), encoding="utf-8", errors="backslashreplace")
        manifest["sha256"] = checksums(stage)
        (stage / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        check_output(output, files, options.force)  # Again, because a large build takes minutes.
    return manifest


def _read(
    files: dict[Path, int], spool: Spool, anli: AnliStories, left_out: Counter[str], reading: ReadOptions
) -> list[dict[str, Any]]:
    read = []
    for file, split in files.items():
        pairs = read_pairs(str(file), labelled=True, left_out=left_out, without_stories=anli, options=reading)
        with tqdm(pairs, desc=file.name, unit=" pairs", unit_scale=True, disable=None, leave=False) as shown:
            count = spool.add(shown, split, left_out)
        read.append({"path": _shareable(file), "pairs": count})
        if split != UNASSIGNED:
            read[-1]["published_split"] = SPLITS[split]
    return read


def _shareable(file: Path) -> str:
    """The card travels with the data, so of an absolute path it keeps only what tells the inputs apart."""
    if not file.is_absolute():
        return str(file)
    return "/".join(["<local>", *file.parts[-3 if file.parent.name == "pairs" else -1 :]])


def _usable_rows(index: Index, options: Options, left_out: Counter[str]) -> np.ndarray:
    """The distinct rows, shuffled."""
    if options.negatives and any(kind.label == NO_RELATION for kind in index.kinds):
        raise UserError(f"the input holds {NO_RELATION} rows already; leave out --negatives")
    rows = distinct_rows(index, left_out) if len(index.key) else np.empty(0, dtype=np.intp)
    if len(rows) < len(SPLITS):
        reasons = "".join(f"; left out {count:,}: {reason}" for reason, count in (+left_out).items())
        raise UserError(
            f"three splits need at least 3 different pairs, and the input has {len(rows)}{reasons}"
        )
    return rows[seeded_order(index.key[rows], options.seed)]


def _groups(index: Index, rows: np.ndarray, split_by: str) -> np.ndarray:
    if split_by == "pair":
        return index.key[rows]
    if (count := _count_distinct(index.document[rows])) < len(SPLITS):
        raise UserError(
            f"three splits need 3 documents, and the input has {count}. Add more, or run `cer dataset` with "
            "--split-by pair (or --split-by part, for a very long mined text), "
            "which puts one text in several splits"
        )
    return index.document[rows]


def _write_splits(
    stage: Path, spool: Spool, index: Index, rows: np.ndarray, splits: np.ndarray, options: Options
) -> dict[str, Any]:
    # Pairs that were dropped as contradictory are related all the same, so all keys count as used.
    used = UsedKeys(index.key if options.negatives else index.key[:0], options.negatives * len(rows))
    counts = {}
    for number, name in enumerate(SPLITS):
        members = rows[splits == number]
        if not len(members):
            raise UserError(
                f"no pair is left for {name}, because files keep the split that they are named for, and "
                "documents stay whole. --split-by pair lets documents part, "
                "and --split 90/5/5 ignores the names"
            )
        added = Counter({"reversed": 0, "negatives": 0})
        reverse, negatives = name in options.reverse, options.negatives
        if reverse or negatives:
            lines = exported_lines(
                spool, members, added, reverse=reverse, negatives=negatives, used=used, seed=options.seed
            )
        else:
            lines = spool.lines(members)
        with (stage / SPLIT_FILES[number]).open("wb", buffering=_BUFFER_BYTES) as file:
            file.writelines(tqdm(lines, desc=name, unit=" rows", unit_scale=True, disable=None, leave=False))
        if missing := negatives * len(members) - added["negatives"]:
            logger.warning(
                "%s: %d negatives fewer than asked for; it has too few other sentences", name, missing
            )
        counts[name] = {"rows": len(members) + added.total(), **added, **_describe(index, members)}
    return counts


def _describe(index: Index, rows: np.ndarray) -> dict[str, Any]:
    tallies: dict[str, Counter[str]] = {"sources": Counter(), "labels": Counter(), "markers": Counter()}
    for kind, count in zip(index.kinds, np.bincount(index.kind[rows]).tolist(), strict=False):
        for tally, name in zip(tallies.values(), kind, strict=True):
            if name and count:
                tally[name] += count
    return {
        "pairs": len(rows),
        "documents": _count_distinct(index.document[rows]),
        **{field: dict(sorted(tally.items())) for field, tally in tallies.items()},
    }


def _count_distinct(keys: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(keys)))) + 1
