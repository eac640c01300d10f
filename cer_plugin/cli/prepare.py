"""Fetch, mine and split what causal.jsonnet trains on. What the folder holds already is skipped.

Pairs are mined from DIR/text. Without that folder, Simple English Wikipedia is fetched into it.
"""

import argparse
import os
from pathlib import Path

from cer_plugin.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", metavar="DIR", default=os.environ.get("CER_DATA"), help="the default is CER_DATA")
    add("--mirror", help="as for `cer fetch`")
    add("--force", action="store_true", help="mine DIR/text anew, and replace DIR/mined and DIR/cer")


def run(arguments: argparse.Namespace) -> int:
    from cer_plugin.cli import main
    from cer_plugin.corpus.dataset.mixture import missing_steps

    if not arguments.data:
        raise UserError("say where the data should go, with --data DIR or CER_DATA")
    data = Path(arguments.data).expanduser().absolute()
    for step in missing_steps(data, mirror=arguments.mirror, force=arguments.force):
        if status := main(step):
            return status
    print(f"{data} holds all that causal.jsonnet needs.")
    return 0
