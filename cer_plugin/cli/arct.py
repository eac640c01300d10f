"""Write and score submissions to the Argument Reasoning Comprehension Task."""

import argparse

from cer_plugin.cli.reading import add_reading_arguments, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)
    export = actions.add_parser("export", help="turn predictions into the official submission format")
    export.add_argument("predictions", metavar="PREDICTIONS", help="the output of `allennlp predict`")
    export.add_argument("-o", "--output", metavar="FILE", required=True)
    score = actions.add_parser("score", help="print the accuracy of a submission")
    score.add_argument("submission", metavar="SUBMISSION", help="a submission, or predictions")
    score.add_argument("truth", metavar="TRUTH", help="truth.txt, or a labelled ARCT file")
    add_reading_arguments(score)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.formats.arct_answers import score, write_submission

    if arguments.action == "score":
        print(score(arguments.submission, arguments.truth, read_options(arguments)))
    else:
        count = write_submission(arguments.predictions, arguments.output)
        print(f"Wrote {count} answers to {arguments.output}")
