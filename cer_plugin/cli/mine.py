"""Mine cause-and-effect sentence pairs from text.

Reads plain text, Project Gutenberg books, WikiExtractor output, MediaWiki dumps, tokenised corpora, JSON
Lines and Parquet, compressed or not. Writes DIR/pairs/*.jsonl and DIR/stats.json. Run again to resume.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cer_plugin.errors import UserError
from cer_plugin.jobs.processes import usable_cores

_MOST_WARNINGS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", help="files, folders or globs")
    add("-o", "--output", metavar="DIR", type=Path, required=True)
    add(
        "--workers",
        metavar="N",
        type=_count,
        default=usable_cores(),
        help="default: %(default)s, one for each core",
    )
    add("--executor", choices=("local", "ray", "slurm"), default="local")
    add(
        "--markers", choices=("paper", "all", "none"), default="paper", help="built-in rules (default: paper)"
    )
    add(
        "--rules", metavar="FILE", type=Path, action="append", default=[], help="add the rules in a TOML file"
    )
    add("--source", metavar="NAME", help="the corpus's name; the default is each file's folder")
    add("--text-field", metavar="NAME", help="the field that holds the text in JSON Lines or Parquet")
    add("--chunk-mb", metavar="MB", type=_megabytes, default=2, help="text in one unit of work (default: 2)")
    add("--force", action="store_true", help="discard what DIR holds from an earlier run")
    add("--quiet", action="store_true", help="show no progress bar")
    add = parser.add_argument_group("clusters").add_argument
    add("--ray-address", metavar="ADDRESS", help="default: RAY_ADDRESS, or else a private local cluster")
    add("--partition", help="the Slurm partition")
    add("--time", default="24:00:00", help="the limit of each Slurm job (default: %(default)s)")
    add("--sbatch", metavar="KEY=VALUE", action="append", default=[], help="such as account=lab")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not '{text}'")
    return int(text)


def _megabytes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 32:
        raise argparse.ArgumentTypeError(f"expected a number above 0 and at most 32, not '{text}'")
    return float(text)


def run(arguments: argparse.Namespace) -> int:
    from loguru import logger

    from cer_plugin.corpus.mining import executors, ray_cluster, slurm
    from cer_plugin.corpus.mining.inputs import find_inputs
    from cer_plugin.corpus.mining.workspace import Plan, Workspace, read_json
    from cer_plugin.jobs.ray_connection import require_ray
    from cer_plugin.links.rules import load_rules
    from cer_plugin.links.tagger import require_tagger

    logger.disable("datatrove")
    workspace = Workspace(arguments.output.expanduser().resolve())
    rules = load_rules(arguments.markers, arguments.rules)
    inputs = find_inputs(arguments.inputs, workspace.root, arguments.source)
    plan = Plan(inputs, rules, round(arguments.chunk_mb * 1e6), arguments.text_field)
    require_tagger()
    if arguments.executor == "ray":
        require_ray()
    elif arguments.executor == "slurm":
        slurm.require_slurm(workspace.root, arguments.partition)

    with _locked(workspace.work):
        slurm.refuse_while_queued(workspace)
        workspace.adopt(plan, force=arguments.force)
        if workspace.stats_file.exists():
            print(f"{arguments.output} is complete already.", file=sys.stderr)
        elif arguments.executor == "slurm":
            options = dict(option.lstrip("-").partition("=")[::2] for option in arguments.sbatch)
            jobs = slurm.submit(
                workspace, plan, arguments.workers, arguments.partition, arguments.time, options
            )
            print(f"Submitted Slurm jobs {', '.join(jobs)}. When they end, run this again for the tables.")
            return 0
        else:
            if arguments.executor == "ray":
                cluster = ray_cluster.on_ray(
                    arguments.workers, arguments.ray_address or os.getenv("RAY_ADDRESS")
                )
            else:
                cluster = executors.on_this_machine(arguments.workers)
            with cluster as run_stage:
                executors.run_stages(workspace, plan, run_stage, progress=not arguments.quiet)
        return _report(read_json(workspace.stats_file), arguments.output)


@contextmanager
def _locked(work: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if work.parent.is_file():
        raise UserError(f"{work.parent}: is a file, but the output must be a folder")
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", timeout=1):
            yield
    except Timeout:
        raise UserError(f"another `cer mine` is writing to {work.parent}") from None


def _report(stats: Mapping[str, Any], output: Path) -> int:
    from cer_plugin.corpus.mining.stats import paper_tables

    print(paper_tables(stats))
    print(
        f"\n{stats['pairs']:,} pairs in {output / 'pairs'}; {sum(stats['rejections'].values()):,} rejections"
    )
    for warning in stats["warnings"][:_MOST_WARNINGS_SHOWN]:
        print(f"warning: {warning}", file=sys.stderr)
    if (more := len(stats["warnings"]) - _MOST_WARNINGS_SHOWN) > 0:
        print(f"warning: and {more:,} more, listed in stats.json", file=sys.stderr)
    for faults in stats["unreadable"].values():
        for fault in faults:
            print(f"error: {fault}", file=sys.stderr)
    if count := stats["unreadable_files"]:
        print(f"error: {count:,} of {stats['files']:,} files could not be read in full", file=sys.stderr)
    return 1 if count else 0
