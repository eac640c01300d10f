"""The flags of every command that spreads its work over processes or a cluster."""

import argparse
import os
from typing import TYPE_CHECKING

from cer_plugin.errors import UserError

if TYPE_CHECKING:
    from cer_plugin.jobs.work import Resources

_EXECUTOR_OF = {"ray_address": "ray", "partition": "slurm", "time": "slurm", "sbatch": "slurm"}
_BARRED_SBATCH = {
    "array": "would leave work undone; --workers limits how many jobs run at once",
    "quiet": "would hide a job's id, which the next job needs",
}


def add_job_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("workers and clusters").add_argument
    add("--executor", choices=("local", "ray", "slurm"), default="local", help="default: local")
    add("--workers", metavar="N", type=_count, help="tasks at once (default: one for each GPU or core)")
    add("--threads", metavar="N", type=_count, help="CPU threads of each worker")
    add(
        "--ray-address",
        "--address",
        metavar="ADDRESS",
        help="default: RAY_ADDRESS, or else a private cluster on this machine",
    )
    add("--partition", help="the Slurm partition")
    add("--time", help="the limit of each Slurm job (default: 24:00:00)")
    add("--sbatch", metavar="KEY=VALUE", action="append", help="an option of sbatch, such as account=lab")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not '{text}'")
    return int(text)


def resources_from(arguments: argparse.Namespace) -> "Resources":
    from cer_plugin.jobs.running import require_executor
    from cer_plugin.jobs.work import Resources

    for option, executor in _EXECUTOR_OF.items():
        if getattr(arguments, option) and arguments.executor != executor:
            raise UserError(f"--{option.replace('_', '-')} needs --executor {executor}")
    sbatch = {name: value for name in ("partition", "time") if (value := getattr(arguments, name))}
    sbatch.update(option.lstrip("-").partition("=")[::2] for option in arguments.sbatch or ())
    for option in _BARRED_SBATCH.keys() & sbatch:
        raise UserError(f"--sbatch {option} {_BARRED_SBATCH[option]}")
    address = arguments.ray_address or os.environ.get("RAY_ADDRESS") or "local"
    resources = Resources(
        arguments.executor,
        arguments.workers,
        arguments.threads,
        ray_address=None if address == "local" else address,
        sbatch=sbatch,
        environment=dict(os.environ),
    )
    require_executor(resources)
    return resources
