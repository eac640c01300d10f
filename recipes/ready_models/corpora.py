"""The published corpora that the ready models learn from, as (cause, effect) pairs."""

import ast
import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.records import CAUSE, Pair

_TAG = re.compile(r"</?(ARG|SIG)\d+>")
_SPACE_FROM_TOKENISING = re.compile(r" (?=[,.;:!?%)]|['’]s\b|n['’]t\b)|(?<=\() ")


def ecare(data: Path, *, held_out: bool) -> Iterator[Pair]:
    return read_pairs(data / "ecare" / ("dev.jsonl" if held_out else "train.jsonl"))


def delta_causal(data: Path, *, held_out: bool) -> Iterator[Pair]:
    name = "shuffled_val_extended.csv" if held_out else "shuffled_train.csv"
    for row in _table(data / "delta-causal" / name):
        yield Pair(row["cause"].strip(), row["long_term_effect"].strip(), CAUSE)


def wikiwhy(data: Path, *, held_out: bool) -> Iterator[Pair]:
    """It has no published split, so the ids that end in 0 are held out."""
    causes, effects = (
        json.loads((data / "wikiwhy" / f"{side}.json").read_bytes())[side] for side in ("cause", "effect")
    )
    for number, cause in causes.items():
        if number.endswith("0") == held_out and cause and effects[number]:
            yield Pair(cause.strip(), effects[number].strip(), CAUSE)


def causal_news(data: Path, *, held_out: bool) -> Iterator[Pair]:
    for row in _table(data / "cnc" / f"{'dev' if held_out else 'train'}_subtask2_grouped.csv"):
        for marked in ast.literal_eval(row["causal_text_w_pairs"]):
            yield Pair(_span(marked, "ARG0"), _span(marked, "ARG1"), CAUSE)


CORPORA = {"ecare": ecare, "delta": delta_causal, "wikiwhy": wikiwhy, "cnc": causal_news}


def _span(marked: str, tag: str) -> str:
    words = marked.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
    return _SPACE_FROM_TOKENISING.sub("", _TAG.sub("", words)).strip()


def _table(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.DictReader(file)
