"""Queues each stage as a Slurm job array that waits for the one before."""

import json
import pickle
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.outputs import open_atomic, replacing
from cer_plugin.jobs.environment import for_slurm
from cer_plugin.jobs.work import Resources, Stage, Workload, usable_cores

_RECORD = "jobs.json"
"""A list of "ID" or "ID;CLUSTER"."""
_SUBMITTED = re.compile(r"^(?:Submitted batch job )?(\d+)(?:(?: on cluster |;)(\S+))?\s*$", re.MULTILINE)
# Slurm refuses a job that has two options of one of these groups.
_RIVALS = {
    "mem": {"mem-per-cpu", "mem-per-gpu"},
    "gres": {"gpus", "gpus-per-node", "gpus-per-task"},
    "cpus-per-task": {"cpus-per-gpu"},
}


def require_slurm() -> None:
    if shutil.which("sbatch") is None:
        raise UserError("--executor slurm needs sbatch, which is not on the PATH")


def submit(stages: Sequence[Stage], workload: Workload, resources: Resources, work: Path) -> list[str]:
    """Returns the jobs' ids. Their scripts and logs go under `work`."""
    jobs: list[str] = []
    options = dict(resources.sbatch)
    submitted = []
    for stage in stages:
        folder = work / "logs" / stage.name
        script = _write_script(stage, workload, resources, folder)
        log = f"{str(folder).replace('%', '%%')}/%A_%a.out"
        job, cluster = _sbatch(script, {"output": log, **options}, for_slurm(resources.environment))
        jobs.append(job)
        submitted.append(f"{job};{cluster}" if cluster else job)
        with open_atomic(work / _RECORD) as record:
            json.dump(submitted, record)
        options["dependency"] = f"{'afterany' if workload.isolated else 'afterok'}:{job}"
        if cluster:  # Of several that the user allows, the later jobs must go to the same one.
            options["clusters"] = cluster
    return jobs


def _write_script(stage: Stage, workload: Workload, resources: Resources, folder: Path) -> Path:
    workers, threads = resources.workers or usable_cores(), resources.threads or 1
    shares = stage.size or workers
    if not workload.isolated:
        shares = min(shares, workers)
    defaults = {
        "job-name": f"cer-{stage.name}",
        "array": f"0-{shares - 1}" + (f"%{resources.workers}" if resources.workers else ""),
        "cpus-per-task": threads,
        "mem": f"{workload.memory_gb}G",
        "time": "24:00:00",
        "kill-on-invalid-dep": "yes",
        **({"gres": "gpu:1"} if resources.gpu else {}),
    }
    with replacing(folder / "stage.pickle") as scratch:
        setup = workload, threads, None if resources.gpu else ""
        scratch.write_bytes(pickle.dumps((setup, shares, pickle.dumps(stage))))
    script = folder / "launch_script.slurm"
    with open_atomic(script) as file:
        file.write("#!/bin/bash\n")
        for name, value in defaults.items():
            if resources.sbatch.keys().isdisjoint({name, *_RIVALS.get(name, ())}):
                file.write(f"#SBATCH --{name}={value}\n")
        command = [sys.executable, "-m", "cer_plugin.jobs.slurm_task", str(folder / "stage.pickle")]
        file.write(f'exec {shlex.join(command)} "$SLURM_ARRAY_TASK_ID"\n')
    return script


def _sbatch(script: Path, options: Mapping[str, str], variables: Mapping[str, str]) -> tuple[str, str | None]:
    """The user's options go on the command line, so nothing in them is stored."""
    flags = [f"--{name}={value}" if value else f"--{name}" for name, value in options.items()]
    answer = subprocess.run(["sbatch", *flags, script], capture_output=True, text=True, env=variables)
    if answer.returncode or not (found := _SUBMITTED.search(answer.stdout)):
        cause = " ".join(answer.stderr.split()) or f"exit status {answer.returncode}"
        raise UserError(f"sbatch refused the {script.parent.name} job: {cause}")
    return found[1], found[2]


def refuse_while_queued(folder: Path, work: Path) -> None:
    """Jobs outlive the command that submitted them, so its lock on the folder cannot protect them."""
    record = work / _RECORD
    if not record.exists() or shutil.which("squeue") is None:
        return
    try:
        jobs = dict(job.partition(";")[::2] for job in json.loads(record.read_bytes()))
    except ValueError:
        raise InputError(record, None, "is damaged; delete it once no Slurm job works here") from None
    clusters = [f"--clusters={name}" for name in set(jobs.values()) if name]
    command = ["squeue", "--noheader", "--format=%F", f"--jobs={','.join(jobs)}", *clusters]
    queue = subprocess.run(command, capture_output=True, text=True)
    if queue.returncode and "Invalid job id" not in queue.stderr:  # Slurm forgets jobs that have ended.
        cause = " ".join(queue.stderr.split())
        raise UserError(f"cannot tell whether the Slurm jobs in {record} have ended: {cause}")
    if queued := [job for job in jobs if job in queue.stdout.split()]:
        raise UserError(
            f"Slurm jobs {','.join(queued)} still work on {folder}; wait for them, or scancel them"
        )
    record.unlink()
