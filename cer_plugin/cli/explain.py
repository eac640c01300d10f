"""Draw how two sentences attend to each other, in both directions."""

import argparse
from pathlib import Path

from cer_plugin.cli.model_options import MODEL_HELP, add_truncate_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("sentence1", metavar="SENTENCE1")
    add("sentence2", metavar="SENTENCE2")
    add("-o", "--output", metavar="FILE", type=Path, required=True, help="ends in .png, .svg or .html")
    add("--layer", metavar="N", type=int, help="of those that see both sentences, from 1 (default: the mean)")
    add("--head", metavar="N", type=int, help="from 1 (default: the mean)")
    add_truncate_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.explain.explanation import write_explanation

    sentences = arguments.sentence1, arguments.sentence2
    print(
        write_explanation(
            arguments.model,
            sentences,
            arguments.output,
            arguments.layer,
            arguments.head,
            truncate=arguments.truncate,
        )
    )
    print(f"Wrote {arguments.output}")
