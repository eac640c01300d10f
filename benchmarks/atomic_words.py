"""How much of ATOMIC's direction a logistic regression over words gets, and how much the split matters.

    python -m benchmarks.atomic_words data/atomic/train.tsv data/atomic/v4_atomic_dev.csv

It is told which sentence is the event, so this is the paper's "Origin" setting.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from cer_plugin.experiments.report.statistics import share_interval
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.tokenizer import split_words
from cer_plugin.records import Pair


def features(pair: Pair) -> list[str]:
    """The tail's words and word pairs, the event's words, and the two verbs together."""
    event, tail = split_words(pair.sentence1), split_words(pair.sentence2)
    return [
        *tail,
        *map(" ".join, pairwise(tail)),
        *(f"event:{word}" for word in event),
        f"verbs:{event[1:2]}{tail[1:2]}",
    ]


def accuracy(train: Sequence[Pair], test: Sequence[Pair]) -> str:
    hasher = FeatureHasher(2**18, input_type="string")
    model = LogisticRegression(solver="liblinear", random_state=0)
    model.fit(hasher.transform(map(features, train)), [pair.label for pair in train])
    share = model.score(hasher.transform(map(features, test)), [pair.label for pair in test])
    low, high = share_interval(share, len(test))
    return f"{share:.1%} ({low:.1%} to {high:.1%}) of {len(test):,} pairs, trained on {len(train):,}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train")
    parser.add_argument("dev")
    arguments = parser.parse_args()
    train, dev = (list(read_pairs(path, left_out=Counter())) for path in (arguments.train, arguments.dev))
    print(f"Unseen events, as published: {accuracy(train, dev)}")
    mixed = random.Random(0).sample(train + dev, len(train) + len(dev))
    print(f"Pairs split at random, as in the paper: {accuracy(mixed[: len(train)], mixed[len(train) :])}")


if __name__ == "__main__":
    main()
