"""Print a model's answers for a few pairs, in both orders: both_orders.py ARCHIVE FILE."""

import itertools
import sys

from allennlp.predictors import Predictor

from cer_plugin.formats.pair_files import read_pairs


def main(archive: str, file: str) -> None:
    predictor = Predictor.from_path(archive)
    for pair in itertools.islice(read_pairs(file, labelled=True), 5):
        print()
        for shown in (pair, pair.mirrored()):
            answer = predictor.predict(shown.sentence1, shown.sentence2)
            label = answer["label"]
            verdict = "right" if label == shown.label else f"wrong: {shown.label}"
            relation = f"{label} {answer['probabilities'][label]:.2f}"
            print(f"{shown.sentence1}  {relation}  {shown.sentence2}  ({verdict})")


if __name__ == "__main__":
    main(*sys.argv[1:])
