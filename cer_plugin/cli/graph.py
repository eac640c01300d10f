"""Turn documents into a graph of causes and effects.

Reads text, Markdown, HTML, PDF, Word, mail, subtitles and tables with a text column. Writes DIR/graph.html
to look at, and DIR/links.jsonl, documents.jsonl and graph.graphml for other tools. Run again to resume.
"""

import argparse
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cer_plugin.cli.job_options import add_job_options, resources_from
from cer_plugin.cli.model_options import MODEL_HELP
from cer_plugin.cli.reading import add_reading_arguments, read_options
from cer_plugin.errors import UserError
from cer_plugin.settings import Settings

if TYPE_CHECKING:
    from cer_plugin.graph.plan import Method
    from cer_plugin.jobs.work import Resources

_MOST_WARNINGS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", help="files, folders or globs")
    add("-o", "--output", metavar="DIR", type=Path, required=True)
    either = parser.add_mutually_exclusive_group().add_argument
    either(
        "--stated-only", action="store_true", help="load no model, and give the links no score; much faster"
    )
    either("--implied", action="store_true", help="also suggest links that no word marks; much slower")
    add("--model", help=f"{MODEL_HELP} (default: base)")
    add("--precision", choices=("fp32", "bf16", "int8"), help="of the model (default: fp32)")
    add(
        "--gpu",
        action=argparse.BooleanOptionalAction,
        help="give each worker's model a GPU (default: if this machine has any)",
    )
    add("--text-field", metavar="NAME", help="the column that holds the text in a table or JSON Lines")
    add("--force", action="store_true", help="start afresh, and replace results even if they were edited")
    add("--quiet", action="store_true", help="show no progress bar")
    add_reading_arguments(parser)
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from cer_plugin.graph import folder
    from cer_plugin.graph.plan import Plan, input_files
    from cer_plugin.graph.stages import WORK, make_graph

    resources = resources_from(arguments)
    output = arguments.output.expanduser().resolve()
    inputs, reading = input_files(arguments.inputs, output), read_options(arguments)
    method = _method(arguments)
    if method.model:
        resources = _for_a_model(resources, arguments.gpu)
    plan = Plan(inputs, method, reading)
    if jobs := make_graph(plan, output, resources, force=arguments.force, progress=not arguments.quiet):
        print(f"Submitted Slurm jobs {', '.join(jobs)}. When they end, run this again for the summary.")
        print(f"Their logs are in {arguments.output / WORK / 'logs'}.")
        return 0
    return _report(folder.read_manifest(output) or {}, arguments.output / folder.PAGE)


def _method(arguments: argparse.Namespace) -> "Method":
    from cer_plugin.graph.plan import Method

    if arguments.stated_only:
        for option in ("model", "precision", "gpu"):
            if getattr(arguments, option):
                raise UserError(f"--stated-only loads no model, so it cannot go with --{option}")
        return Method()
    from cer_plugin.scoring.loading import DEFAULT_MODEL, is_outside_archive, no_such_model

    model = arguments.model or DEFAULT_MODEL
    if (path := Path(model).expanduser()).exists():
        model = str(path.resolve())
    elif not is_outside_archive(model):
        raise no_such_model(model)
    stock_matmul = bool(Settings(os.environ).get("CER_STOCK_MATMUL"))
    return Method(model, arguments.implied, arguments.precision or "fp32", stock_matmul)


def _for_a_model(resources: "Resources", gpu: bool | None) -> "Resources":
    """Each worker holds its own model, so on this machine's CPU one worker gets all the cores by default."""
    from cer_plugin.experiments.sweep.hardware import with_gpus, with_threads

    resources = with_gpus(resources, gpu)
    if not (resources.is_remote or resources.gpu or resources.workers):
        resources = replace(resources, workers=1)
    return with_threads(resources, runs=sys.maxsize)


def _report(summary: Mapping[str, Any], page: Path) -> int:
    documents = _counted(summary["documents"], "document")
    if links := sum(summary["links"].values()):
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary["links"].items())
        print(
            f"{_counted(links, 'link')} ({kinds}) join {_counted(summary['events'], 'event')} in {documents}."
        )
        if summary["recurring_events"]:
            print(f"{_counted(summary['recurring_events'], 'event')} came up in more than one document.")
        print(f"Open {page}")
    else:
        hint = "" if summary["implied"] else " --implied also suggests links that no word marks."
        print(f"No links were found in {documents}. The text must be English.{hint}")
        print(f"{page} shows the text as it was read.")
    warnings = summary["warnings"]
    for warning in warnings[:_MOST_WARNINGS_SHOWN]:
        print(f"warning: {warning}", file=sys.stderr)
    if (more := len(warnings) - _MOST_WARNINGS_SHOWN) > 0:
        print(f"warning: and {more:,} more, listed in manifest.json", file=sys.stderr)
    for faults in summary["unreadable"].values():
        for fault in faults:
            print(f"error: {fault}", file=sys.stderr)
    if count := len(summary["unreadable"]):
        print(f"error: {_counted(count, 'file')} could not be read in full", file=sys.stderr)
    return 1 if count else 0


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
