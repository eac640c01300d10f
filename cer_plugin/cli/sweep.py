"""Train and evaluate every run of a grid.

Run the same command again to resume: what is finished is kept, and what failed is tried again.
"""

import argparse
import shlex
from functools import partial
from pathlib import Path

from cer_plugin.cli.job_options import add_job_options, resources_from
from cer_plugin.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grid", metavar="GRID", type=Path, help="a Jsonnet grid")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True)
    parser.add_argument(
        "--profile",
        choices=("cpu", "paper"),
        default="cpu",
        help="the reduced setting (default), or the full one, which prints its cost first",
    )
    parser.add_argument(
        "--only",
        metavar="SYSTEM",
        action="append",
        default=[],
        help="run just this system and those it needs; takes * and ?, and can be repeated",
    )
    trial = parser.add_mutually_exclusive_group()
    trial.add_argument(
        "--build-only", action="store_true", help="build every system and score one batch; train nothing"
    )
    trial.add_argument(
        "--estimate", action="store_true", help="time a few steps of each system, print the cost, and stop"
    )
    parser.add_argument(
        "--reuse-runs",
        action="store_true",
        help="accept finished runs that other code, or another version of a hub model, has made",
    )
    parser.add_argument(
        "--gpu",
        action=argparse.BooleanOptionalAction,
        help="give each run a GPU (default: if this machine has any)",
    )
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> None:
    resources = resources_from(arguments)  # A wrong flag is refused before the slow imports.

    from cer_plugin.experiments.sweep.hardware import with_gpus
    from cer_plugin.experiments.sweep.running import estimate, sweep

    grid = arguments.grid, arguments.output, arguments.profile
    options = {
        "only": arguments.only,
        "reuse_runs": arguments.reuse_runs,
        "resources": with_gpus(resources, arguments.gpu),
        "say": partial(print, flush=True),
    }
    if arguments.estimate:
        estimate(*grid, **options)
        return
    counts = sweep(*grid, build_only=arguments.build_only, **options)
    verb = "built" if arguments.build_only else "done"
    summary = f"{counts['done']} {verb}, {counts['failed']} failed, {counts['absent']} without data"
    if counts["queued"]:
        summary = f"{counts['queued']} queued, {summary}"
    if counts["failed"] or not (counts["done"] or counts["queued"]):
        raise UserError(f"of the runs, {summary}")
    print(f"Runs: {summary}.")
    if not arguments.build_only:
        print(f"Next: cer report {shlex.quote(str(arguments.output))} -o report.html")
