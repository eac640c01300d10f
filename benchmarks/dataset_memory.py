"""Peak memory and time of `cer dataset` on synthetic mined pairs.

    python benchmarks/dataset_memory.py [--pairs N] [--pairs-per-document N] [OPTION OF cer dataset...]

Needs about 900 bytes of disk a pair, in --scratch. Exits with 1 if the peak is above 4 GB.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT_BYTES = 4 * 10**9
PAIRS_PER_FILE = 250_000
MARKERS = {"because": "isEffectOf", "so": "isCauseOf", "therefore": "isCauseOf"}


def write_corpus(folder: Path, pairs: int, pairs_per_document: int) -> int:
    """Sentences of 8 to 20 made-up words. Every 20th pair repeats an earlier one. Returns the bytes."""
    chooser = random.Random(0)
    words = ["".join(chooser.choices("etaoinshrdlu", k=chooser.randint(2, 7))) for _ in range(5000)]
    phrases = [" ".join(chooser.choices(words, k=chooser.randint(7, 19))) for _ in range(10_007)]
    kinds = [f'"label": "{label}", "marker": "{marker}"' for marker, label in MARKERS.items()]
    (folder / "pairs").mkdir(parents=True)
    for start in range(0, pairs, PAIRS_PER_FILE):
        with (folder / "pairs" / f"{start:09}.jsonl").open("w", encoding="utf-8") as file:
            for row in range(start, min(start + PAIRS_PER_FILE, pairs)):
                n = row // 40 * 20 if row % 20 == 19 else row
                first, second = f"{phrases[n % 10_007]} {n}.", f"{phrases[n % 9973]} {n + 1}."
                file.write(
                    f'{{"sentence1": "{first}", "sentence2": "{second}", {kinds[n % 3]}, '
                    f'"document": "book{row // pairs_per_document}.txt", "source": "books"}}\n'
                )
    (folder / "stats.json").write_text('{"format_version": 1}', encoding="utf-8")
    return sum(file.stat().st_size for file in folder.glob("pairs/*"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--pairs", type=int, default=8_000_000)
    parser.add_argument("--pairs-per-document", type=int, default=1, help="1 takes the most memory")
    parser.add_argument("--scratch", help="default: the system's temporary folder")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        mined, output = Path(scratch, "mined"), Path(scratch, "dataset")
        input_bytes = write_corpus(mined, arguments.pairs, arguments.pairs_per_document)
        started = time.perf_counter()
        command = [sys.executable, "-m", "cer_plugin.cli", "dataset", str(mined), "-o", str(output), *options]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        seconds = time.perf_counter() - started
        if status:
            return 1
        splits = json.loads((output / "manifest.json").read_bytes())["splits"]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{arguments.pairs:,} pairs ({input_bytes / 1e9:.2f} GB) to "
        f"{sum(split['rows'] for split in splits.values()):,} rows: peak {peak_bytes / 1e9:.2f} GB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {seconds:.0f} s in all"
    )
    return int(peak_bytes > LIMIT_BYTES)


if __name__ == "__main__":
    sys.exit(main())
