"""Fetch, mine and split what causal.jsonnet trains on. What the folder holds already is skipped.

Pairs are mined from DIR/text. Without that folder, Simple English Wikipedia is fetched into it.
"""

import argparse
import os
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.settings import corpus_file

_PUBLISHED = ("anli", "atomic", "ecare")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", metavar="DIR", default=os.environ.get("CER_DATA"), help="the default is CER_DATA"
    )
    parser.add_argument("--mirror", help="as for `cer fetch`")


def run(arguments: argparse.Namespace) -> int:
    from cer_plugin.cli import main

    if not arguments.data:
        raise UserError("say where the data should go, with --data DIR or CER_DATA")
    data = Path(arguments.data).expanduser().absolute()
    missing = [name for name in _PUBLISHED if not _holds(data, name)]
    steps = []
    if not _holds(data, "cer"):
        if not any(data.glob("text/[!.]*")):
            missing.append("wikipedia")
        steps = [
            ["mine", str(data / "text"), "-o", str(data / "mined")],
            ["dataset", str(data / "mined"), "-o", str(data / "cer")],
        ]
    if missing:
        mirror = [f"--mirror={arguments.mirror}"] if arguments.mirror else []
        steps.insert(0, ["fetch", *missing, "--data", str(data), *mirror])
    for step in steps:
        if status := main(step):
            return status
    print(f"{data} holds all that causal.jsonnet needs.")
    return 0


def _holds(data: Path, corpus: str) -> bool:
    from cer_plugin.formats.choice_files import read_questions

    file = corpus_file(data, corpus, "train")
    if corpus != "anli" or not file.is_file():
        return file.is_file()
    # A fetch that was stopped can leave the rows without their label file.
    return next(read_questions(file)).answer is not None
