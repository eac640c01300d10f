"""Peak memory of a mining worker on synthetic text, and on ten times as much, in one file and in one line.

    python benchmarks/mining_memory.py [--mb MB]

Exits with 1 if a peak is above 1 GB, or grows by more than a quarter.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from mining_speed import mine

LIMIT_MB = 1000
MOST_GROWTH = 1.25
FILLER = "The wind came over the hill, and the long grass bent before it all through the afternoon. " * 10
PARAGRAPHS_PER_PAIR = 20


def write_text(path: Path, megabytes: int, paragraph_end: str) -> None:
    """Each pair brings new names, so that whatever remembers words keeps growing."""
    chooser = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            farmer, town = ("".join(chooser.choices("etaoinshrdlu", k=8)).title() for _ in range(2))
            file.write(f"The well at {town} was dry, so {farmer} sold the farm. ")
            file.write((FILLER + paragraph_end) * PARAGRAPHS_PER_PAIR)


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--mb", type=int, default=20, help="the size of the smaller input")
    smaller = options.parse_args().mb
    failed = False
    for name, paragraph_end in (("one file", "\n\n"), ("one line", "")):
        peaks = []
        for megabytes in (smaller, 10 * smaller):
            with tempfile.TemporaryDirectory() as folder:
                write_text(Path(folder, "text.txt"), megabytes, paragraph_end)
                cost, stats = mine([folder], workers=1)
            peaks.append(cost.peak_mb)
            print(f"{name}, {megabytes:4} MB: peak {cost.peak_mb:.0f} MB, {stats['pairs']:,} pairs")
        print(f"{name}: ten times the input takes {peaks[1] / peaks[0]:.2f} times the memory")
        failed |= max(peaks) > LIMIT_MB or peaks[1] > MOST_GROWTH * peaks[0]
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
