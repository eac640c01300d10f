"""Deduplicate mined pairs, ATOMIC or ROC stories, and split them into train, dev and test.

A file named for a split, such as dev.csv, keeps it unless --split is given.
No document, pair or mirror of a pair is in two splits. This package's models reverse pairs and draw
negatives themselves, so --reverse and --negatives are for other tools.
"""

import argparse
import os
import re
from pathlib import Path

from cer_plugin.cli.reading import add_reading_arguments, read_options
from cer_plugin.files.dataset_manifest import SPLITS
from cer_plugin.settings import Settings

_MOST_NEGATIVES = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", type=Path, help="a folder from `cer mine`, a file or a folder")
    add("-o", "--output", metavar="DIR", type=Path, required=True)
    add("--seed", metavar="N", type=int, default=0, help="default: %(default)s")
    add("--split", metavar="TRAIN/DEV/TEST", type=_shares, help="default: 90/5/5, and 80/10/10 for ATOMIC")
    add("--split-by", choices=("document", "part", "pair"), default="document", help="default: %(default)s")
    reverse = parser.add_mutually_exclusive_group().add_argument
    reverse("--reverse", action="store_const", const=SPLITS, help="also write each pair's mirror")
    reverse(
        "--reverse-evaluation", dest="reverse", action="store_const", const=SPLITS[1:], help="not in train"
    )
    add("--negatives", metavar="N", type=_count, nargs="?", const=1, default=0, help="noRelation rows a pair")
    add("--anli", metavar="FILE", type=Path, action="append", help="drop the ROC stories of this aNLI file")
    add("--keep-anli-stories", action="store_true", help="keep the ROC stories that aNLI is evaluated on")
    add("--force", action="store_true", help="overwrite files that were edited, or that another tool wrote")
    add_reading_arguments(parser, pairs=True, labels=True)


def _shares(text: str) -> tuple[float, ...]:
    parts = [
        float(part) for part in re.split(r"[/,:]", text) if re.fullmatch(r"\s*\d{0,9}\.?\d{1,9}\s*", part)
    ]
    if len(parts) != len(SPLITS) or len(re.findall(r"[/,:]", text)) != 2 or not all(parts):
        raise argparse.ArgumentTypeError(f"expected three numbers above 0, such as 90/5/5, not '{text}'")
    return tuple(part / sum(parts) for part in parts)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_NEGATIVES:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to {_MOST_NEGATIVES}, not '{text}'")
    return int(text)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.corpus.dataset.build import Options, build_dataset

    settings = Settings(os.environ)
    options = Options(
        seed=arguments.seed,
        shares=arguments.split,
        split_by=arguments.split_by,
        reverse=arguments.reverse or (),
        negatives=arguments.negatives,
        anli=arguments.anli
        or [file for file in map(Path, settings.anli_evaluation_files()) if file.is_file()],
        keep_anli_stories=arguments.keep_anli_stories
        or (not arguments.anli and settings.get("CER_ROC") == "all"),
        force=arguments.force,
        reading=read_options(arguments),
    )
    manifest = build_dataset(arguments.inputs, arguments.output, options)
    total = sum(split["pairs"] for split in manifest["splits"].values())
    for name, split in manifest["splits"].items():
        print(
            f"{arguments.output / name}.jsonl: {split['rows']:,} rows; {split['pairs']:,} pairs "
            f"({split['pairs'] / total:.1%}) from {split['documents']:,} documents"
        )
    for file in manifest["inputs"]:
        if "published_split" in file:
            print(f"{file['path']} is taken for {file['published_split']}, by its name")
    for move, count in manifest["moved"].items():
        print(f"moved {count:,} pairs from {move}, to keep documents whole or to fill a split without a file")
    for reason, count in manifest["left_out"].items():
        print(f"left out {count:,}: {reason}")
