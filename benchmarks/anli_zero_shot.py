"""A ready model's zero-shot accuracy and cost on a few of aNLI's held-out training stories.

python -m benchmarks.anli_zero_shot data/anli/train.jsonl --stories 200
"""

import argparse
import time

import torch
from allennlp.data import Vocabulary
from more_itertools import chunked, take, unique_everseen

from cer_plugin.dataset_readers.anli import AnliReader
from cer_plugin.experiments.report.statistics import share_interval
from cer_plugin.models.choosers.anli_connective import AnliConnective
from cer_plugin.models.choosers.pair_choice import PairTemplate

PAIRS = [PairTemplate(["obs1"], ["hypothesis"]), PairTemplate(["hypothesis"], ["obs2"])]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train")
    parser.add_argument("--stories", type=int, default=200)
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    held_out = (row["questions"] for row in AnliReader().read({"path": arguments.train, "part": "dev"}))
    rows = take(arguments.stories, unique_everseen(held_out, key=lambda row: row.question.cells["obs1"]))
    model = AnliConnective(Vocabulary.empty(), PAIRS, arguments.model).eval()
    started = time.process_time()
    with torch.no_grad():
        for batch in chunked(rows, 64):
            model(batch)
    seconds, share = time.process_time() - started, model.get_metrics()["accuracy"]
    low, high = share_interval(share, len(rows))
    print(f"{share:.1%} ({low:.1%} to {high:.1%}) of {len(rows)} stories, in {seconds:.0f} CPU seconds")


if __name__ == "__main__":
    main()
