"""Train and evaluate every run of a grid.

Run the same command again to resume: what is finished is kept, and what failed is tried again.
"""

import argparse
import shlex
from functools import partial
from pathlib import Path

from cer_plugin.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grid", metavar="GRID", type=Path, help="a Jsonnet grid")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True)
    parser.add_argument(
        "--profile", choices=("cpu", "paper"), default="cpu", help="the reduced setting (default) or the full"
    )
    parser.add_argument(
        "--only",
        metavar="SYSTEM",
        action="append",
        default=[],
        help="run just this system and those it needs; takes * and ?, and can be repeated",
    )
    parser.add_argument(
        "--build-only", action="store_true", help="build every system and score one batch; train nothing"
    )
    parser.add_argument("--workers", metavar="N", type=int, help="runs at once (default: one a GPU or core)")
    parser.add_argument("--threads", metavar="N", type=int, help="CPU threads of each run")
    parser.add_argument(
        "--gpu",
        action=argparse.BooleanOptionalAction,
        help="give each run a GPU (default: if this machine has any)",
    )
    parser.add_argument("--executor", choices=("local", "ray"), default="local")
    parser.add_argument("--address", help="of a running Ray cluster (default: start one on this machine)")


def run(arguments: argparse.Namespace) -> None:
    for option in ("workers", "threads"):
        if (value := getattr(arguments, option)) is not None and value < 1:
            raise UserError(f"--{option} must be at least 1")
    if arguments.address and arguments.executor != "ray":
        raise UserError("--address needs --executor ray")

    from cer_plugin.experiments.sweep.running import Resources, sweep

    counts = sweep(
        arguments.grid,
        arguments.output,
        arguments.profile,
        only=arguments.only,
        build_only=arguments.build_only,
        resources=Resources(
            arguments.workers, arguments.threads, arguments.executor, arguments.address, arguments.gpu
        ),
        say=partial(print, flush=True),
    )
    verb = "built" if arguments.build_only else "done"
    summary = f"{counts['done']} {verb}, {counts['failed']} failed, {counts['absent']} without data"
    if counts["failed"] or not counts["done"]:
        raise UserError(f"of the runs, {summary}")
    print(f"Runs: {summary}.")
    if not arguments.build_only:
        print(f"Next: cer report {shlex.quote(str(arguments.output))} -o report.html")
