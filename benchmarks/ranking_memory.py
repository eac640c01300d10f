"""CPU time and peak memory of `CausalScorer.rank` on MiniLM, as the list of candidates grows."""

import argparse
import itertools
import resource
import time

from workload import BACKBONES, machine, print_table, untrained_model

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.memory import reuse_batch_memory

MEMORY_CAP = 8 * 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="e-CARE's train.jsonl")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    reuse_batch_memory()  # As `cer rank` does.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    sentences = [text for pair in read_pairs(arguments.pairs) for text in (pair.sentence1, pair.sentence2)]
    scorer = CausalScorer(untrained_model(BACKBONES["MiniLM"]), "cpu", progress=False)
    rows = []
    for size in sorted(arguments.sizes):
        # Trailing spaces make a repeated sentence new to the cache, and add no token.
        repeats = (text + " " * lap for lap in itertools.count() for text in dict.fromkeys(sentences))
        candidates = list(itertools.islice(repeats, size))
        scorer.cache.clear()
        start = time.process_time()
        scorer.rank(sentences[0], candidates, top_k=5)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        rows.append([f"{size:,}", f"{seconds:.0f}", f"{size / seconds:.0f}", f"{peak:.2f}"])
    print(f"\n{machine()}\n")
    print_table(["Candidates", "CPU seconds", "Per CPU second", "Peak GB"], rows)


if __name__ == "__main__":
    main()
