"""Queues the stages as three Slurm jobs, each of which waits for the one before."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from datatrove.executor.slurm import SlurmPipelineExecutor

from cer_plugin.corpus.mining.stages import MergeStage, MineStage, ReadStage, Stage
from cer_plugin.corpus.mining.workspace import Plan, Workspace, read_json, write_json
from cer_plugin.errors import UserError


class _StageJob(SlurmPipelineExecutor):
    def launch_merge_stats(self) -> None:
        """The merge stage does this, and covers the chunks of earlier runs too."""

    def get_distributed_env(self, node_rank: int = -1) -> dict[str, str]:
        """A task runs on one node, so it need not ask Slurm's controller for its peers."""
        return {
            "datatrove_node_ips": "localhost",
            "datatrove_cpus_per_task": str(self.cpus_per_task),
            "datatrove_mem_per_cpu": str(self.mem_per_cpu_gb),
            "datatrove_gpus_on_node": "0",
            "datatrove_executor": "SLURM",
        }


def require_slurm(output: Path, partition: str | None) -> None:
    if shutil.which("sbatch") is None:
        raise UserError("--executor slurm needs sbatch, which is not on the PATH")
    if not partition:
        raise UserError("--executor slurm needs --partition")
    if shlex.quote(str(output)) != str(output):  # datatrove writes it into its scripts unquoted.
        raise UserError(f"{output}: for Slurm, the output path must be free of spaces and shell characters")


def refuse_while_queued(workspace: Workspace) -> None:
    """Jobs outlive the command that submitted them, so its lock on the folder cannot protect them."""
    record = workspace.work / "jobs.json"
    if not record.exists() or workspace.stats_file.exists() or shutil.which("squeue") is None:
        return
    jobs = ",".join(read_json(record))
    queue = subprocess.run(["squeue", "--noheader", f"--jobs={jobs}"], capture_output=True, check=False)
    if queue.stdout.strip():
        raise UserError(f"Slurm jobs {jobs} still work on {workspace.root}; wait for them, or scancel them")


def submit(
    workspace: Workspace, plan: Plan, workers: int, partition: str, time: str, options: Mapping[str, str]
) -> list[str]:
    """Return the jobs' ids."""
    reading = ReadStage(workspace, plan)
    stages: list[tuple[Stage, int]] = [
        (reading, min(workers, len(reading.pending))),
        (MineStage(workspace, plan.rules, None), workers),
        (MergeStage(workspace, plan), 1),
    ]
    jobs: list[str] = []
    for stage, tasks in stages:
        if not tasks:
            continue
        job = _StageJob(
            [stage],
            tasks=tasks,
            time=time,
            partition=partition,
            qos="",
            job_name=f"cer-{stage.name}",
            env_command=f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"',
            sbatch_args={"kill-on-invalid-dep": "yes", **options},
            depends_job_id=jobs[-1] if jobs else None,
            with_srun=False,
            **stage.bookkeeping,
        )
        try:
            job.launch_job()
        except subprocess.CalledProcessError as error:
            raise UserError(f"sbatch refused the {stage.name} job (exit status {error.returncode})") from None
        jobs.append(str(job.job_id))
        write_json(workspace.work / "jobs.json", jobs)
    return jobs
