"""The panel's measures, for anything that gives the three probabilities. docs/model-card.md defines them."""

import itertools
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cer_plugin.metrics.calibration_error import calibration_error, gaps_by_bin

CAUSE, EFFECT, NONE = range(3)
UNRELATED_PAIRS = 200

Rows = list[dict[str, str]]
Score = Callable[[Sequence[tuple[str, str]]], np.ndarray]


def read_rows(file: Path) -> Rows:
    return list(map(json.loads, file.read_bytes().splitlines()))


def read_panel(folder: Path) -> dict[str, Rows]:
    return {file.stem: read_rows(file) for file in sorted(folder.glob("*.jsonl"))}


def true_pairs(rows: Rows) -> list[tuple[str, str]]:
    return [(row["cause"], row["effect"]) for row in rows]


def wrong_pairs(rows: Rows) -> list[tuple[str, str]]:
    return [(row["wrong_cause"], row["wrong_effect"]) for row in rows if "wrong_cause" in row]


def measure(score: Score, rows: Rows) -> dict[str, float]:
    """In percent. An unrelated pair is a cause with the next row's effect."""
    mismatched = itertools.pairwise(rows[: UNRELATED_PAIRS + 1])
    true = score(true_pairs(rows))
    unrelated = score([(row["cause"], other["effect"]) for row, other in mismatched])
    # The mix of a usual test file: a third each of causes, effects and unrelated pairs.
    parts = (true, CAUSE), (true[:, [EFFECT, CAUSE, NONE]], EFFECT), (unrelated, NONE)
    gaps = sum(gaps_by_bin(part, np.full(len(part), label)) / len(part) for part, label in parts)
    figures = {
        "Direction": np.mean(true[:, CAUSE] > true[:, EFFECT]),
        "Found": np.mean(true.argmax(1) == CAUSE),
        "False": np.mean(unrelated.argmax(1) != NONE),
        "Calibration error": calibration_error(gaps, len(parts)),
    }
    if wrong := wrong_pairs(rows):
        figures["Choice"] = np.mean(true[:, CAUSE] > score(wrong)[:, CAUSE])
    return {name: 100 * float(value) for name, value in figures.items()}


def means(table: Sequence[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in table for name in row)
    return {name: float(np.mean([row[name] for row in table if name in row])) for name in names}
