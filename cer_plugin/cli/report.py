"""Turn a sweep's results into one HTML page, with Markdown and LaTeX tables beside it.

The sweep need not be finished: a cell without a result says why.
"""

import argparse
import sys
from pathlib import Path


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


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.experiments.report.writing import write_report

    files, gaps = write_report(arguments.directory, arguments.output)
    for gap in gaps:
        more = f" and {len(gap.runs) - 1} more" if len(gap.runs) > 1 else ""
        print(f"warning: {gap.status}: {gap.runs[0]}{more}: {gap.reason}", file=sys.stderr)
    print(f"Wrote {', '.join(map(str, files))}")
