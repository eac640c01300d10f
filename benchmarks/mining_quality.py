"""How right the mined pairs are: against labelled relations, or as a sample to read.

    python benchmarks/mining_quality.py score MINED GOLD.jsonl TEXTS
    python benchmarks/mining_quality.py sample MINED [--size N] [--seed N]

GOLD has one relation a line: `document` (a file in TEXTS, without its suffix), `marker`, `cause`, `effect`.
A pair is right if each side overlaps that side of one relation with a word F1 of 0.5, and the two sides
overlap each other by less than 0.7. Recall counts the relations that have one of the paper's markers.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from cer_plugin.links.rules import load_rules
from cer_plugin.records import EFFECT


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


def score(pairs: list[dict], gold: list[dict], documents: list[str]) -> None:
    markers = {rule.marker.lower() for rule in load_rules()}
    for name, part in (("tuning", documents[::2]), ("held out", documents[1::2]), ("all", documents)):
        mined = [pair for pair in pairs if Path(pair["document"]).stem in part]
        wanted = [row for row in gold if row["document"] in part and row["marker"] in markers]
        right = sum(any(expresses(pair, row) for row in gold) for pair in mined)
        found = sum(any(expresses(pair, row) for pair in mined) for row in wanted)
        print(
            f"{name:9} {len(part)} documents: precision {right / len(mined):.3f} ({right}/{len(mined)}), "
            f"recall {found / len(wanted):.3f} ({found}/{len(wanted)})"
        )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    commands = options.add_subparsers(dest="command", required=True)
    scoring, sampling = commands.add_parser("score"), commands.add_parser("sample")
    for name in ("mined", "gold", "texts"):
        scoring.add_argument(name, type=Path)
    sampling.add_argument("mined", type=Path)
    sampling.add_argument("--size", type=int, default=100)
    sampling.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()

    pairs = read_all(*sorted(arguments.mined.glob("pairs/*.jsonl")))
    if arguments.command == "score":
        score(pairs, read_all(arguments.gold), [file.stem for file in sorted(arguments.texts.iterdir())])
    else:
        for number, pair in enumerate(random.Random(arguments.seed).sample(pairs, arguments.size), 1):
            print(f"{number}. {pair['sentence1']} [{pair['marker']}] {pair['sentence2']}")


if __name__ == "__main__":
    main()
