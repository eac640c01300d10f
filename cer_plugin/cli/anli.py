"""Write a submission to the abductive NLI leaderboard."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    export = actions.add_parser("export", help="turn predictions into one label a line")
    export.add_argument("predictions", metavar="PREDICTIONS", help="the output of `allennlp predict`")
    export.add_argument("-o", "--output", metavar="FILE", required=True)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.formats.anli import write_leaderboard

    count = write_leaderboard(arguments.predictions, arguments.output)
    print(f"Wrote {count} answers to {arguments.output}")
