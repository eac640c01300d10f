"""The time and peak memory of `cer graph --stated-only` on some documents, and on ten times as many.

    python benchmarks/graph_scale.py DOCUMENTS... [--copies N]

Each copy puts a name of its own after every "the", so that most of its events are new, as they would be in
other documents. Start-up is measured on one sentence and taken off. Exits with 1 if ten times the documents
take more than 12 times the CPU time, or if a process passes 2 GB.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cer_plugin.corpus.mining.inputs import find_inputs
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog

MOST_TIME_RATIO = 12
LIMIT_MB = 2000


class Run(NamedTuple):
    cpu_seconds: float
    peak_mb: float
    """Of the largest process."""
    summary: dict[str, Any]


def copies_of(texts: Sequence[str], count: int) -> Iterator[str]:
    chooser = random.Random(0)
    for _ in range(count):
        name = "".join(chooser.choice("bdklmnrt") + chooser.choice("aeiou") for _ in range(3)).title()
        yield from (re.sub(r"\b[Tt]he ", rf"\g<0>{name} ", text) for text in texts)


def run(texts: Iterable[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.txt").write_text(text, encoding="utf-8")
        output = Path(folder, ".graph")
        options = ["-o", output, "--stated-only", "--quiet", "--workers", "1"]
        command = [sys.executable, "-m", "cer_plugin.cli", "graph", folder, *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("cer graph failed")
        peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        summary = json.loads((output / "manifest.json").read_bytes())
        return Run(usage.ru_utime + usage.ru_stime, peak_mb, summary)


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("documents", nargs="+")
    options.add_argument("--copies", type=int, default=10, help="in the smaller run (default: 10)")
    arguments = options.parse_args()
    files = find_inputs(arguments.documents, Path(os.devnull))
    texts = [document.text for file in files for document in read_documents(file.path, ReadingLog())]

    start_up = run(["The wheel broke, so the mill closed."]).cpu_seconds
    small, large = (run(copies_of(texts, times * arguments.copies)) for times in (1, 10))
    print(f"start-up: CPU {start_up:.1f} s")
    for cpu_seconds, peak_mb, summary in (small, large):
        size = f"{summary['documents']:,} documents, {sum(summary['links'].values()):,} links"
        print(f"{size}, {summary['events']:,} events: CPU {cpu_seconds:.1f} s, peak {peak_mb:.0f} MB")
    ratio = (large.cpu_seconds - start_up) / (small.cpu_seconds - start_up)
    print(f"ten times the documents take {ratio:.1f} times the time")
    return int(ratio > MOST_TIME_RATIO or large.peak_mb > LIMIT_MB)


if __name__ == "__main__":
    sys.exit(main())
