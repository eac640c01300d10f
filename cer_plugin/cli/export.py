"""Write a model as an AllenNLP archive, a folder that loads without AllenNLP, or ONNX."""

import argparse

from cer_plugin.cli.model_options import MODEL_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        required=True,
        help="an archive if it ends in .tar.gz, ONNX if it ends in .onnx, or else a folder",
    )


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.scoring.export import export_model

    export_model(arguments.model, arguments.output)
    print(f"Wrote {arguments.output}")
