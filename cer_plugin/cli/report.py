"""Turn a sweep's results into one HTML page, with Markdown and LaTeX tables beside it.

The sweep need not be finished: a cell without a result says why.
"""

import argparse
import sys
from pathlib import Path

from cer_plugin.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        metavar="DIR",
        type=Path,
        help="the output of `cer sweep`, or an earlier sweep-N.json in it",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE.html",
        type=Path,
        required=True,
        help="also writes FILE.md and FILE.tex; name one of those to get it alone",
    )
    outside = parser.add_argument_group("systems from outside the sweep")
    either = outside.add_mutually_exclusive_group()
    either.add_argument(
        "--predictions",
        nargs=3,
        metavar=("NAME", "EVALUATION", "FILE"),
        action="append",
        default=[],
        help="add a row for the system NAME, from its answers in FILE, and test it; can be repeated",
    )
    either.add_argument(
        "--items", metavar="EVALUATION", help="write no report, but the pairs to answer, to -o FILE.jsonl"
    )
    outside.add_argument(
        "--against",
        metavar="SYSTEM",
        action="append",
        default=[],
        help="compare only with this system (default: all); takes * and ?, and can be repeated",
    )


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.experiments.report import outside
    from cer_plugin.experiments.report.results import Results
    from cer_plugin.experiments.report.writing import write_report

    results = Results(arguments.directory)
    if arguments.items:
        count = outside.write_items(results, arguments.items, arguments.against, arguments.output)
        print(f"Wrote {count:,} pairs to {arguments.output}")
        return
    if arguments.against and not arguments.predictions:
        raise UserError("--against needs --predictions or --items")
    given = [
        outside.Predictions(name, on, Path(file).expanduser()) for name, on, file in arguments.predictions
    ]
    outside.add_outside_systems(results, given, arguments.against)
    files, gaps = write_report(results, arguments.output)
    for gap in gaps:
        more = f" and {len(gap.runs) - 1} more" if len(gap.runs) > 1 else ""
        print(f"warning: {gap.status}: {gap.runs[0]}{more}: {gap.reason}", file=sys.stderr)
    print(f"Wrote {', '.join(map(str, files))}")
