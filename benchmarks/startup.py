"""From a cold process to the first answer, beside loading the same things without this package.

python benchmarks/startup.py base --backbone HUB_NAME --backbone HUB_NAME
python benchmarks/startup.py runs/demo/model.tar.gz --backbone sentence-transformers/all-MiniLM-L6-v2
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IMPORTS = "import torch, spacy, transformers.models.bert.modeling_bert"
ROW = {"sentence1": "The kettle boiled dry.", "sentence2": "The kitchen smelled of hot metal."}
FIRST_SCORE = """
import sys
from cer_plugin import CausalScorer
CausalScorer.load(sys.argv[1], "cpu").score([sys.argv[2:]])
"""
LOAD_BACKBONES = """
import sys
from transformers import AutoModel, AutoTokenizer
loaded = [(AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)) for name in sys.argv[1:]]
"""


def hook_milliseconds() -> float:
    """The hook is one import, so Python's own import timer measures it without the noise of a start."""
    command = [sys.executable, "-X", "importtime", "-c", "pass"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = re.search(r"\| +(\d+) \| +cer_plugin$", report, re.MULTILINE)
    if found is None:
        sys.exit("the hook is not installed in this environment")
    return int(found[1]) / 1000


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    if (result := subprocess.run([sys.executable, *arguments], capture_output=True, text=True)).returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - start


def compare(ours: list[str], peer: list[str], repeats: int) -> tuple[float, float]:
    """The median wall times. The two take turns, and the first round only warms the disk cache."""
    own, theirs = zip(*[(seconds(ours), seconds(peer)) for _ in range(repeats + 1)][1:], strict=True)
    return statistics.median(own), statistics.median(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a ready model, an archive or an exported folder")
    parser.add_argument("--backbone", action="append", default=[], help="each backbone that the model holds")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    hook = statistics.median(hook_milliseconds() for _ in range(21))
    print(f"Hook: {hook:.2f} ms on each Python start (median of 21)\n")
    print(f"| Whole process, median of {arguments.repeats} | Ours, s | Peer, s | Ratio |\n|---|--:|--:|--:|")

    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder) / "one.jsonl"
        rows.write_text(json.dumps(ROW), encoding="utf-8")
        jobs = {
            "`cer --help`, beside importing torch": (
                ["-m", "cer_plugin.cli", "--help"],
                ["-c", "import torch"],
            ),
            "`allennlp predict` on one line, beside importing torch, spaCy and BERT's module": (
                ["-m", "allennlp", "predict", arguments.model, str(rows), "--cuda-device", "-1"],
                ["-c", IMPORTS],
            ),
        }
        if arguments.backbone:
            jobs["The first score, beside loading the backbones with transformers"] = (
                ["-c", FIRST_SCORE, arguments.model, *ROW.values()],
                ["-c", LOAD_BACKBONES, *arguments.backbone],
            )
        for name, commands in jobs.items():
            ours, peer = compare(*commands, arguments.repeats)
            print(f"| {name} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
