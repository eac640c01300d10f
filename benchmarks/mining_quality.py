"""How right the mined pairs are: against labelled relations, or as a sample to read.

    python benchmarks/mining_quality.py score MINED GOLD.jsonl TEXTS [--part PART] [--model M --least P...]
    python benchmarks/mining_quality.py sample MINED [--size N] [--seed N]

GOLD has one relation a line: `document` (a file in TEXTS, without its suffix), `marker`, `cause`, `effect`.
A pair is right if each side overlaps that side of one relation with a word F1 of 0.5, and the two sides
overlap each other by less than 0.7. Recall counts the relations that have one of the paper's markers.
Every second document is held out. With a model, the figures are also given for the pairs whose label gets
at least each probability.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from cer_plugin.links.rules import load_rules
from cer_plugin.records import EFFECT, LABELS

PARTS = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def read_all(*files: Path) -> list[dict]:
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def word_f1(*texts: str) -> float:
    first, second = (Counter(re.findall(r"\w+", text.lower())) for text in texts)
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def expresses(pair: dict, relation: dict) -> bool:
    sides = [pair["sentence1"], pair["sentence2"]][:: -1 if pair["label"] == EFFECT else 1]
    return (
        Path(pair["document"]).stem == relation["document"]
        and min(map(word_f1, sides, (relation["cause"], relation["effect"]))) >= 0.5
        and word_f1(*sides) < 0.7
    )


def score(pairs: list[dict], gold: list[dict], name: str) -> None:
    markers = {rule.marker.lower() for rule in load_rules()}
    wanted = [row for row in gold if row["marker"] in markers]
    right = sum(any(expresses(pair, row) for row in gold) for pair in pairs)
    found = sum(any(expresses(pair, row) for pair in pairs) for row in wanted)
    print(
        f"{name}: precision {right / max(len(pairs), 1):.3f} ({right}/{len(pairs)}), "
        f"recall {found / len(wanted):.3f} ({found}/{len(wanted)})"
    )


def chances_of_labels(pairs: list[dict], model: str) -> list[float]:
    from cer_plugin import CausalScorer

    rows = CausalScorer.load(model).score(
        [(pair["sentence1"], pair["sentence2"]) for pair in pairs], truncate=True
    )
    return [float(row[LABELS.index(pair["label"])]) for row, pair in zip(rows, pairs, strict=True)]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    commands = options.add_subparsers(dest="command", required=True)
    scoring, sampling = commands.add_parser("score"), commands.add_parser("sample")
    for name in ("mined", "gold", "texts"):
        scoring.add_argument(name, type=Path)
    scoring.add_argument("--part", choices=PARTS, default="held-out")
    scoring.add_argument("--model", help="a scorer to try as a filter")
    scoring.add_argument("--least", type=float, nargs="+", default=[0.05, 0.1, 0.2, 0.3, 0.5])
    sampling.add_argument("mined", type=Path)
    sampling.add_argument("--size", type=int, default=100)
    sampling.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()

    pairs = read_all(*sorted(arguments.mined.glob("pairs/*.jsonl")))
    if arguments.command == "score":
        documents = [file.stem for file in sorted(arguments.texts.iterdir())][PARTS[arguments.part]]
        pairs = [pair for pair in pairs if Path(pair["document"]).stem in documents]
        gold = [row for row in read_all(arguments.gold) if row["document"] in documents]
        score(pairs, gold, f"{len(documents)} documents")
        if arguments.model:
            chances = chances_of_labels(pairs, arguments.model)
            for least in arguments.least:
                kept = [pair for pair, chance in zip(pairs, chances, strict=True) if chance >= least]
                score(kept, gold, f"at least {least}")
    else:
        for number, pair in enumerate(random.Random(arguments.seed).sample(pairs, arguments.size), 1):
            print(f"{number}. {pair['sentence1']} [{pair['marker']}] {pair['sentence2']}")


if __name__ == "__main__":
    main()
