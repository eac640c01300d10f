"""The `cer` command. Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`.

A module's first line is its summary. Only the chosen one is imported, so `cer --help` answers at once.
"""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from cer_plugin import __version__
from cer_plugin.errors import UserError, describe
from cer_plugin.files.standard_output import flushed_output

_SUBCOMMANDS = (
    *("setup", "configs"),
    *("graph", "serve"),
    *("mine", "fetch", "dataset", "prepare"),
    *("score", "rank", "cache", "explain", "export"),
    *("arct", "anli", "sweep", "ensemble", "report"),
)


def main(argv: Sequence[str] | None = None) -> int:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Users' text may not fit the locale.
    try:
        with flushed_output():
            arguments = _parse(sys.argv[1:] if argv is None else argv)
            return arguments.run(arguments) or 0
    except BrokenPipeError:  # The reader has gone, as with `| head`.
        return 1
    except (UserError, OSError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in ("allennlp", "allennlp_models", "cached_path"):
            raise
        print("error: this needs AllenNLP; run `cer setup` to install it", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cer", description="Directional reasoning over sentence pairs.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _SUBCOMMANDS:
        source = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        subparser = subparsers.add_parser(name, help=source.partition("\n")[0].strip('"'))
        if name in argv[:1]:
            module = importlib.import_module(f"{__name__}.{name}")
            subparser.description = module.__doc__
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser.parse_args(argv)
