"""Trains students on more and more of the pairs that `recipes.fast_model` left, and measures each.

python -m benchmarks.student_amounts PANEL 0+1000 0+9000 9000+0 9000+9000
"""

import argparse
import itertools
from pathlib import Path

from tabulate import tabulate

from benchmarks.panel import means, measure, read_panel
from benchmarks.ranking_accuracy import by_model, effects_of, reciprocal_ranks
from cer_plugin import CausalScorer
from recipes.fast_model.training import train_student


def first_rows(file: Path, count: int) -> Path:
    part = file.with_stem(f"{file.stem}-{count}")
    if not part.exists():
        with file.open("rb") as lines:
            part.write_bytes(b"".join(itertools.islice(lines, count)))
    return part


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("panel", type=Path)
    parser.add_argument("amounts", nargs="+", help="labelled pairs + pairs that the teacher answers")
    parser.add_argument("--work", type=Path, default=Path("runs/fast"))
    arguments = parser.parse_args()
    panel, work, table = read_panel(arguments.panel), arguments.work, []
    for amount in arguments.amounts:
        counts = dict(zip(("labelled", "unlabelled"), map(int, amount.split("+")), strict=True))
        files = [first_rows(work / f"{kind}.jsonl", count) for kind, count in counts.items() if count]
        scorer = CausalScorer.load(train_student(work, f"student-{amount}", files), progress=False)
        ranks = reciprocal_ranks(by_model(scorer, effects_of(panel["copa"])), panel["copa"])
        figures = means([measure(scorer.score, rows) for rows in panel.values()])
        table.append(counts | figures | {"Mean reciprocal rank on COPA": ranks.mean()})
    print(tabulate(table, "keys", "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
