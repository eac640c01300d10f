"""Install AllenNLP and spaCy's English tagger, then check them. Safe to repeat."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-tagger", action="store_true", help="skip the tagger, which only mining needs")


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.compat.install import set_up

    set_up(tagger=not arguments.no_tagger)
