"""Draw how two sentences attend to each other, in both directions."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", help="a trained pair model")
    add("sentence1", metavar="SENTENCE1")
    add("sentence2", metavar="SENTENCE2")
    add("-o", "--output", metavar="FILE", type=Path, required=True, help="ends in .png, .svg or .html")
    add("--layer", metavar="N", type=int, help="of those that see both sentences, from 1 (default: the mean)")
    add("--head", metavar="N", type=int, help="from 1 (default: the mean)")


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.explain.explanation import write_explanation

    sentences = arguments.sentence1, arguments.sentence2
    print(write_explanation(arguments.archive, sentences, arguments.output, arguments.layer, arguments.head))
    print(f"Wrote {arguments.output}")
