"""What the CER paper's way of splitting ATOMIC is worth: one model, scored on its split and on unseen events.

    python -m benchmarks.atomic_split data/atomic/train.tsv data/atomic/v4_atomic_dev.csv

The paper reverses every pair and then divides the rows 80/10/10 at random. This does the same to the training
file, and trains `atomic_mul.jsonnet` on the result, with its top layer mutual and fewer layers by default.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from allennlp.commands.train import train_model_from_file

import cer_plugin.plugin  # noqa: F401
from cer_plugin import CausalScorer
from cer_plugin.experiments.report.statistics import share_interval
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.records import LABELS, Pair

CONFIG = Path(__file__).parents[1] / "training_config" / "atomic_mul.jsonnet"
AS_GIVEN = {"reverse": False, "negatives": 0}


def both_orders(path: str) -> list[Pair]:
    return [one for pair in read_pairs(path, left_out=Counter()) for one in (pair, pair.mirrored())]


def written(pairs: Sequence[Pair], path: Path) -> str:
    rows = ({"sentence1": pair.sentence1, "sentence2": pair.sentence2, "label": pair.label} for pair in pairs)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def trained(train: Sequence[Pair], validation: Sequence[Pair], layers: int) -> CausalScorer:
    with tempfile.TemporaryDirectory() as name:
        overrides = {
            "train_data_path": written(train, Path(name, "train.jsonl")),
            "validation_data_path": written(validation, Path(name, "dev.jsonl")),
            "model.backbone.layers": layers,
            "model.encoder.layers": 1,
            "model.training_pairs": AS_GIVEN,
            "model.evaluation_pairs": AS_GIVEN,
        }
        train_model_from_file(CONFIG, Path(name, "run"), overrides)
        return CausalScorer.load(Path(name, "run"), progress=False)


def accuracy(scorer: CausalScorer, pairs: Sequence[Pair]) -> str:
    answers = scorer.score((pair.sentence1, pair.sentence2) for pair in pairs).argmax(1)
    share = sum(LABELS[answer] == pair.label for answer, pair in zip(answers, pairs, strict=True)) / len(
        pairs
    )
    items = len({frozenset((pair.sentence1, pair.sentence2)) for pair in pairs})
    low, high = share_interval(share, items)
    return f"{share:.1%} ({low:.1%} to {high:.1%}) of {len(pairs):,} rows"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--layers", type=int, default=2)
    arguments = parser.parse_args()
    rows = both_orders(arguments.train)
    random.Random(0).shuffle(rows)
    tenth = len(rows) // 10
    test, validation, train = rows[:tenth], rows[tenth : 2 * tenth], rows[2 * tenth :]
    scorer = trained(train, validation, arguments.layers)
    mirrors = {(pair.sentence2, pair.sentence1) for pair in train}
    seen, unseen = [], []
    for pair in test:
        (seen if (pair.sentence1, pair.sentence2) in mirrors else unseen).append(pair)
    print(f"The paper's split: {accuracy(scorer, test)}")
    print(f"  with the mirror in training: {accuracy(scorer, seen)}")
    print(f"  without it: {accuracy(scorer, unseen)}")
    print(f"Unseen events: {accuracy(scorer, both_orders(arguments.dev))}")


if __name__ == "__main__":
    main()
