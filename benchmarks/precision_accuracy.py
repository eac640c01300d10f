"""Models on the panel in each precision, and how far a score moves with the precision and with its batch.

python -m benchmarks.precision_accuracy PANEL fast
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tabulate import tabulate

from benchmarks.panel import Rows, means, measure, read_panel, true_pairs
from cer_plugin import CausalScorer
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.precision import has_bf16

ALONE_FROM_EACH_SET = 10


def run(model: str, precision: str, panel: Sequence[Rows]) -> tuple[dict[str, float | str], np.ndarray]:
    """The figures, and every score."""
    scorer, given = CausalScorer.load(model, "cpu", precision, progress=False), []

    def score(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        given.append((pairs, scorer.score(pairs)))
        return given[-1][1]

    start = time.process_time()
    figures = means([measure(score, rows) for rows in panel])
    seconds = time.process_time() - start
    together, moved = {pair: row for pairs, rows in given for pair, row in zip(pairs, rows, strict=True)}, []
    for pair in (pair for rows in panel for pair in true_pairs(rows[:ALONE_FROM_EACH_SET])):
        scorer.cache.clear()
        moved.append(np.abs(scorer.score([pair])[0] - together[pair]).max())
    figures |= {"CPU seconds": seconds, "Most moved by its batch": f"{max(moved):.0e}"}
    return figures, np.concatenate([rows for _, rows in given])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("panel", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--rows", type=int, help="of each set (default: all)")
    arguments = parser.parse_args()
    reuse_batch_memory()  # As the commands do.
    panel, table = [rows[: arguments.rows] for rows in read_panel(arguments.panel).values()], []
    precisions = ["fp32", "int8", *(["bf16"] if has_bf16(torch.device("cpu")) else [])]
    for model in arguments.models:
        results = {precision: run(model, precision, panel) for precision in precisions}
        for precision, (figures, scores) in results.items():
            exact = results["fp32"][1]
            kept = {
                "Same label": 100 * np.mean(scores.argmax(1) == exact.argmax(1)),
                "Mean gap": f"{np.abs(scores - exact).max(1).mean():.3f}",
            }
            row = {"Model": model, "Precision": precision, **figures, **kept}
            table.append(
                {name: cell if isinstance(cell, str) else f"{cell:.1f}" for name, cell in row.items()}
            )
    print(tabulate(table, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
