"""Mine cause-and-effect sentence pairs from text.

Reads text, Markdown, HTML, PDF, Word, mail, subtitles, tables with a text column and Wikipedia dumps,
compressed or not. Writes DIR/pairs/*.jsonl and DIR/stats.json. Run again to resume.
"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cer_plugin.cli.job_options import add_job_options, resources_from
from cer_plugin.cli.reading import add_reading_arguments, read_options

_MOST_WARNINGS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", help="files, folders or globs")
    add("-o", "--output", metavar="DIR", type=Path, required=True)
    add(
        "--markers", choices=("paper", "all", "none"), default="paper", help="built-in rules (default: paper)"
    )
    add(
        "--rules", metavar="FILE", type=Path, action="append", default=[], help="add the rules in a TOML file"
    )
    add("--source", metavar="NAME", help="the corpus's name; the default is each file's folder")
    add("--text-field", metavar="NAME", help="the column that holds the text in a table or JSON Lines")
    add("--chunk-mb", metavar="MB", type=_megabytes, default=2, help="text in one unit of work (default: 2)")
    add("--force", action="store_true", help="discard what an earlier run wrote in DIR")
    add("--quiet", action="store_true", help="show no progress bar")
    add_reading_arguments(parser)
    add_job_options(parser)


def _megabytes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 32:
        raise argparse.ArgumentTypeError(f"expected a number above 0 and at most 32, not '{text}'")
    return float(text)


def run(arguments: argparse.Namespace) -> int:
    from cer_plugin.corpus.mining.inputs import find_inputs
    from cer_plugin.corpus.mining.stages import mine
    from cer_plugin.corpus.mining.workspace import Plan, Workspace, read_json
    from cer_plugin.links.rules import load_rules

    resources = resources_from(arguments)
    workspace = Workspace(arguments.output.expanduser().resolve())
    rules = load_rules(arguments.markers, arguments.rules)
    inputs = find_inputs(arguments.inputs, workspace.root, arguments.source)
    plan = Plan(inputs, rules, round(arguments.chunk_mb * 1e6), read_options(arguments))
    if jobs := mine(workspace, plan, resources, force=arguments.force, progress=not arguments.quiet):
        print(f"Submitted Slurm jobs {', '.join(jobs)}. When they end, run this again for the tables.")
        print(f"Their logs are in {arguments.output / workspace.work.name / 'logs'}.")
        return 0
    return _report(read_json(workspace.stats_file), arguments.output)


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
