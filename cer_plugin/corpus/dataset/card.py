"""The data card: a dataset's manifest as a page to read."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from cer_plugin.corpus.fetch.catalogue import DATA_SETS
from cer_plugin.files.dataset_manifest import MANIFEST, SPLITS

_MOST_ROWS = 20


def data_card(manifest: dict[str, Any]) -> str:
    splits = [manifest["splits"][name] for name in SPLITS]
    kept_whole = (
        "No document is in two splits." if manifest["split_by"] == "document" else "Splits share documents."
    )
    parts = [
        "# Sentence pairs",
        f"Made by {manifest['written_by']} with seed {manifest['seed']}; `{MANIFEST}` has the full counts. "
        "`isCauseOf` means that `sentence1` causes `sentence2`, and `isEffectOf` the opposite.",
        f"{kept_whole} No pair or its mirror is in two splits; a single sentence may be.",
        _table(["", *SPLITS], [(name, *(split[name] for split in splits)) for name in _sizes(splits)]),
    ]
    for field in ("labels", "sources", "markers"):
        if names := sorted({name for split in splits for name in split[field]}):
            rows = [(name, *(split[field].get(name, 0) for split in splits)) for name in names]
            parts.append(_table([field.capitalize(), *SPLITS], rows))
    parts.append(_table(["Input", "Pairs"], [(file["path"], file["pairs"]) for file in manifest["inputs"]]))
    if manifest["moved"]:
        parts.append(_table(["Moved from the split of their file", "Pairs"], list(manifest["moved"].items())))
    if manifest["left_out"]:
        parts.append(_table(["Left out", "Count"], list(manifest["left_out"].items())))
    return "\n\n".join([*parts, "## Limits and licence", "\n".join(_notes(splits))]) + "\n"


def _sizes(splits: list[dict[str, Any]]) -> list[str]:
    names = ("documents", "pairs", "reversed", "negatives", "rows")
    return [name for name in names if any(split[name] for split in splits)]


def _notes(splits: list[dict[str, Any]]) -> Iterable[str]:
    sources = {source for split in splits for source in split["sources"]}
    if any(split["markers"] for split in splits):
        yield "- A label with a marker follows from that word by rule. Nobody has checked it."
    if "roc" in sources:
        yield "- Adjacent sentences of a story are labelled `isCauseOf`, though many only follow in time."
    if any(split["negatives"] for split in splits):
        yield "- Negatives are random pairings, and some may be related by chance."
    yield "- The sentences keep the licence of the inputs."
    for source in sorted(sources & DATA_SETS.keys()):
        yield f"- {source}: {DATA_SETS[source].credit}."


def _table(header: list[str], rows: Sequence[Sequence[str | int]]) -> str:
    lines = [
        header,
        ["---", *["--:"] * (len(header) - 1)],
        *([*map(_cell, row)] for row in rows[:_MOST_ROWS]),
    ]
    if len(rows) > _MOST_ROWS:
        lines.append([f"and {len(rows) - _MOST_ROWS:,} more"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: str | int) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    # A name is text, whatever markup it holds.
    return re.sub(r"[\\`*_\[\]<>|&~$]", lambda mark: "\\" + mark[0], " ".join(value.split()))
