"""Three-way accuracy of trained archives in each precision, on the pairs that `allennlp evaluate` scores."""

import argparse

import numpy as np
import torch
from workload import print_table

from cer_plugin import CausalScorer
from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.records import LABELS
from cer_plugin.sampling.expansion import Augmentation, expand_batch
from cer_plugin.scoring.precision import has_bf16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="a labelled file")
    parser.add_argument("archives", nargs="+")
    arguments = parser.parse_args()
    rows = [instance["pairs"] for instance in PairReader().read(arguments.pairs)]
    pairs = expand_batch(rows, Augmentation()).targets
    texts = [(pair.sentence1, pair.sentence2) for pair in pairs]
    gold = np.array([LABELS.index(pair.label) for pair in pairs])
    precisions = ["fp32", "int8", *(["bf16"] if has_bf16(torch.device("cpu")) else [])]

    def accuracy(archive: str, precision: str) -> str:
        scores = CausalScorer.load(archive, "cpu", precision, progress=False).score(texts)
        return f"{100 * (scores.argmax(1) == gold).mean():.1f}"

    table = [[archive, *(accuracy(archive, name) for name in precisions)] for archive in arguments.archives]
    print_table([f"Accuracy on {len(pairs):,} pairs", *precisions], table)


if __name__ == "__main__":
    main()
