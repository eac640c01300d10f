"""Join models of one task into an archive that answers by majority vote.

A tie goes to the higher mean probability. `allennlp evaluate` and `allennlp predict` accept the result.
"""

import argparse
from pathlib import Path

from cer_plugin.cli.model_options import MODEL_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("members", metavar="MODEL", type=Path, nargs="+", help=MODEL_HELP)
    parser.add_argument("-o", "--output", metavar="ARCHIVE", type=Path, required=True)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.models.ensembles.packing import write_ensemble

    write_ensemble(arguments.members, arguments.output)
    print(f"Saved an ensemble of {len(arguments.members)} models to {arguments.output}")
