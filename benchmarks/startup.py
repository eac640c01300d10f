"""What the import hook adds to a Python start, and how long `allennlp predict` takes to answer one line.

python benchmarks/startup.py runs/demo/model.tar.gz
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IMPORTS = "import torch, spacy, transformers.models.bert.modeling_bert"
ROW = {"sentence1": "The kettle boiled dry.", "sentence2": "The kitchen smelled of hot metal."}


def hook_milliseconds() -> float:
    """The hook is one import, so Python's own import timer measures it without the noise of a start."""
    command = [sys.executable, "-X", "importtime", "-c", "pass"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = re.search(r"\| +(\d+) \| +cer_plugin$", report, re.MULTILINE)
    if found is None:
        sys.exit("the hook is not installed in this environment")
    return int(found[1]) / 1000


def wall_and_cpu_seconds(command: list[str]) -> tuple[float, float]:
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("archive", help="a pair model with a MiniLM backbone")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    hook = statistics.median(hook_milliseconds() for _ in range(21))
    print(f"Hook: {hook:.2f} ms on each Python start (median of 21)\n")

    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder) / "one.jsonl"
        rows.write_text(json.dumps(ROW), encoding="utf-8")
        commands = [
            [sys.executable, "-c", IMPORTS],
            [
                sys.executable,
                "-m",
                "allennlp",
                "predict",
                arguments.archive,
                str(rows),
                "--cuda-device",
                "-1",
            ],
        ]
        # The two take turns, and the first round only warms the disk cache.
        rounds = [
            [wall_and_cpu_seconds(command) for command in commands] for _ in range(arguments.repeats + 1)
        ]
    imports, predict = (
        [statistics.median(times) for times in zip(*runs, strict=True)]
        for runs in zip(*rounds[1:], strict=True)
    )
    print(f"| Whole process, median of {arguments.repeats} | Wall, s | CPU, s |\n|---|---|---|")
    print(f"| Importing torch, spaCy and BERT's module | {imports[0]:.2f} | {imports[1]:.2f} |")
    print(f"| `allennlp predict` on one line | {predict[0]:.2f} | {predict[1]:.2f} |")
    print(f"| Ratio | {predict[0] / imports[0]:.2f} | {predict[1] / imports[1]:.2f} |")


if __name__ == "__main__":
    main()
