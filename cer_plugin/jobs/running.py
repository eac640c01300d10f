"""Runs tasks on the executor that the user has chosen."""

import logging
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cer_plugin.jobs import slurm
from cer_plugin.jobs.local_pool import LocalPool
from cer_plugin.jobs.ray_pool import RayPool, require_ray
from cer_plugin.jobs.work import Pool, Resources, Stage, WorkerDiedError, Workload, usable_cores

logger = logging.getLogger(__name__)


def require_executor(resources: Resources) -> None:
    """Call it before anything in the output is changed."""
    if resources.executor == "ray":
        require_ray()
    elif resources.executor == "slurm":
        slurm.require_slurm()


def local_workers(resources: Resources) -> int:
    """One for each GPU, or else as many as fit the cores."""
    fitting = len(resources.local_gpus) if resources.gpu else usable_cores() // (resources.threads or 1)
    return resources.workers or max(1, fitting)


def open_pool(workload: Workload, resources: Resources) -> "closing[Pool]":
    if resources.executor == "ray":
        return closing(RayPool(workload, resources))
    return closing(LocalPool(workload, resources, local_workers(resources)))


def run_stages(
    stages: Sequence[Stage], workload: Workload, resources: Resources, work: Path, *, progress: bool = False
) -> list[str]:
    """Do every task that is not done, and stop at the first error.

    With Slurm this only queues the work, and returns the jobs' ids. `work` is for their scripts and logs.
    """
    if resources.executor == "slurm":
        return slurm.submit(stages, workload, resources, work)
    try:
        with open_pool(workload, resources) as pool:
            for stage in stages:
                _run_stage(stage, pool, progress)
    except WorkerDiedError as error:
        raise WorkerDiedError(f"{error}; run the command again to resume") from None
    return []


def _run_stage(stage: Stage, pool: Pool, progress: bool) -> None:
    tasks = stage.tasks()
    pending = [task for task in tasks if not task.is_done()]
    if done := len(tasks) - len(pending):
        logger.warning("Resuming: %d of %d tasks of the %s stage are done", done, len(tasks), stage.name)
    waiting = iter(pending)
    running: set[Future[Any]] = set()
    with tqdm(desc=stage.name, total=len(tasks), initial=done, unit="task", disable=not progress) as bar:
        while running := running | set(map(pool.submit, islice(waiting, pool.capacity - len(running)))):
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in finished:
                future.result()
                bar.update()
