"""`cer mine` against parsing all the text with spaCy, as DisSent does; and two workers against one.

    python benchmarks/mining_speed.py BOOKS... [--parse-mb MB] [--repeats N]

The miner's time is that of the whole command. The parser is spared start-up, reading and cleaning, and runs
without the tagger, entity recogniser and lemmatiser. It gets evenly spaced paragraphs of the same books,
because all of them would take it hours. Exits with 1 if a ratio is below its target.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cer_plugin.corpus.mining.inputs import find_inputs
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.links.tagger import MODEL

TARGET_AGAINST_PARSER = 20
TARGET_FOR_TWO_WORKERS = 1.7


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float = 0
    """Of the largest process."""


def mine(inputs: Sequence[str], workers: int) -> tuple[Cost, dict]:
    """Run the command, and return its cost and its `stats.json`."""
    with tempfile.TemporaryDirectory() as output:
        options = ["-o", output, "--quiet", "--workers", str(workers)]
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "cer_plugin.cli", "mine", *inputs, *options], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit("cer mine failed")
        peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        stats = json.loads(Path(output, "stats.json").read_text(encoding="utf-8"))
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_mb), stats


def parse(inputs: Sequence[str], step: int) -> tuple[Cost, float]:
    """Parse every `step`-th paragraph. Returns the cost, and the megabytes of raw text that it covers."""
    import spacy

    raw_size = 0
    texts: list[str] = []
    for file in find_inputs(inputs, Path(os.devnull)):
        for document in read_documents(file.path, ReadingLog()):
            raw_size += sum(len(piece.text) for piece in document.pieces())
            texts += [paragraph for piece in document.prose() for paragraph in piece.text.splitlines()]
    sample = texts[::step]
    parser = spacy.load(MODEL, enable=["tok2vec", "parser"])
    start, cpu_start = time.perf_counter(), time.process_time()
    for _ in parser.pipe(sample, batch_size=32):
        pass
    cost = Cost(time.perf_counter() - start, time.process_time() - cpu_start)
    return cost, raw_size * sum(map(len, sample)) / sum(map(len, texts)) / 1e6


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("books", nargs="+")
    options.add_argument("--parse-mb", type=float, default=1, help="how much text the parser gets")
    options.add_argument("--repeats", type=int, default=1, help="of each mining run; the fastest counts")
    arguments = options.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

    runs = [[mine(arguments.books, workers) for workers in (1, 2)] for _ in range(arguments.repeats)]
    one, two = (min(cost for cost, _ in alike) for alike in zip(*runs, strict=True))
    stats = runs[0][0][1]
    megabytes = sum(stats["characters"].values()) / 1e6
    parsing, parsed_mb = parse(arguments.books, max(1, round(megabytes / arguments.parse_mb)))

    print(f"{stats['files']} files, {megabytes:.1f} MB, {stats['pairs']:,} pairs")
    rows = [("parser", parsing, parsed_mb), ("1 worker", one, megabytes), ("2 workers", two, megabytes)]
    for name, cost, size in rows:
        times = f"{cost.seconds:.1f} s, CPU {cost.cpu_seconds:.1f} s"
        peak = f", peak {cost.peak_mb:.0f} MB" if cost.peak_mb else ""
        print(f"{name:10} {size / cost.seconds:6.3f} MB/s  {times}{peak}")
    against_parser = (megabytes / one.seconds) / (parsed_mb / parsing.seconds)
    by_cpu_time = (megabytes / one.cpu_seconds) / (parsed_mb / parsing.cpu_seconds)
    scaling = one.seconds / two.seconds
    print(f"1 worker / parser: {against_parser:.1f} ({by_cpu_time:.1f} by CPU time)")
    print(f"2 workers / 1 worker: {scaling:.2f}")
    return int(against_parser < TARGET_AGAINST_PARSER or scaling < TARGET_FOR_TWO_WORKERS)


if __name__ == "__main__":
    sys.exit(main())
