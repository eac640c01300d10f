"""A ready model's time against a BERT-base cross-encoder, and the memory of scoring a file.

python benchmarks/ready_speed.py data/ecare/dev.jsonl
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from workload import BACKBONES, machine, print_table

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.connective.witness import use_quick_kernels
from cer_plugin.nn.memory import reuse_batch_memory

CER = [sys.executable, "-m", "cer_plugin.cli"]
PEER_BATCH = 32

Pairs = Sequence[tuple[str, str]]


def peer() -> Callable[[Pairs], None]:
    """One order of each pair, sorted by length to spare it padding, and with our matrix kernel."""
    tokenizer = AutoTokenizer.from_pretrained(BACKBONES["BERT-base"])
    model = AutoModelForSequenceClassification.from_pretrained(BACKBONES["BERT-base"]).eval()
    use_quick_kernels(model)

    @torch.inference_mode()
    def score(pairs: Pairs) -> None:
        rows = sorted((tokenizer(*pair) for pair in pairs), key=lambda row: len(row["input_ids"]))
        for start in range(0, len(rows), PEER_BATCH):
            model(**tokenizer.pad(rows[start : start + PEER_BATCH], return_tensors="pt"))

    return score


def median_seconds(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The jobs take turns, and the first round only warms up."""

    def seconds(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    times = [[seconds(job) for job in jobs] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def run(command: Sequence[str]) -> float:
    """The process's peak memory, in GB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_maxrss * 1024 / 1e9


def scoring(name: str, pairs: Pairs, rounds: int) -> list[float]:
    scorer, other = CausalScorer.load(name, "cpu", progress=False), peer()
    both_orders = [order for pair in pairs for order in (pair, pair[::-1])]
    return median_seconds([lambda: scorer.score(both_orders), lambda: other(pairs)], rounds)


def file_memory(model: str, pairs: Pairs, rows: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "pairs.jsonl"), Path(folder, "scored.jsonl")
        with source.open("w", encoding="utf-8") as file:
            for first, second in itertools.islice(itertools.cycle(pairs), rows):
                print(json.dumps({"sentence1": first, "sentence2": second}), file=file)
        return run([*CER, "score", "--model", model, "--input", str(source), "-o", str(output)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pairs", help="a pair file")
    parser.add_argument("--model", default="base")
    parser.add_argument("--sample", type=int, default=256, help="the pairs that are timed")
    parser.add_argument(
        "--rows", type=int, default=300, help="the smaller file whose memory is measured; 0 for none"
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    reuse_batch_memory()  # As the commands do.
    name, rounds = arguments.model, arguments.rounds
    pairs = [(pair.sentence1, pair.sentence2) for pair in read_pairs(arguments.pairs)]
    print(f"{machine()}\n")
    # Before this process holds a model, because a child's peak starts from its parent's.
    sizes = [arguments.rows, 10 * arguments.rows] if arguments.rows else []
    print_table(["Rows", "Peak GB"], ([rows, f"{file_memory(name, pairs, rows):.2f}"] for rows in sizes))
    ours, other = scoring(name, pairs[: arguments.sample], rounds)
    print()
    header = ["Pairs a second, both orders", "BERT-base, one order", "Time in passes of BERT-base"]
    print_table(
        header,
        [[f"{value:.2f}" for value in (arguments.sample / ours, arguments.sample / other, ours / other)]],
    )


if __name__ == "__main__":
    main()
