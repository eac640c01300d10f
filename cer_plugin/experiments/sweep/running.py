"""Runs what a plan still lacks, each run as soon as those it needs are there."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from cer_plugin.errors import UserError, describe
from cer_plugin.experiments.sweep.executors import Executor, LocalExecutor, RayExecutor
from cer_plugin.experiments.sweep.job import Job
from cer_plugin.experiments.sweep.planning import make_plan
from cer_plugin.experiments.sweep.records import (
    ARCHIVE,
    FAILURE,
    LOG,
    PLAN,
    RUN_RECORD,
    Obstacle,
    Plan,
    PlannedRun,
)
from cer_plugin.jobs.processes import usable_cores
from cer_plugin.settings import Settings

# What a run on another machine takes from this shell.
_FORWARDED = ("CER_", "HF_", "ALLENNLP_")


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    threads: int | None = None
    executor: str = "local"
    address: str | None = None
    gpu: bool | None = None
    """None uses this machine's GPUs if it has any."""


def sweep(
    grid_file: Path,
    root: Path,
    profile: str = "cpu",
    *,
    only: Sequence[str] = (),
    build_only: bool = False,
    resources: Resources = Resources(),
    say: Callable[[str], None] = print,
) -> Counter[str]:
    """Counts the runs that are "done", "failed" and "absent"."""
    with _workplace(root.resolve(), build_only) as folder:
        plan = make_plan(grid_file, profile, folder)
        runs = _selected(plan, only, build_only)
        plan.write(folder / PLAN)
        return _Sweep(runs, folder, build_only, say).run(resources)


@contextmanager
def _workplace(root: Path, build_only: bool) -> Iterator[Path]:
    if root.exists() and not root.is_dir():
        raise UserError(f"{root}: is a file, but the output must be a folder")
    root.mkdir(parents=True, exist_ok=True)
    if build_only:
        with tempfile.TemporaryDirectory(dir=root, prefix=".build-") as scratch:
            yield Path(scratch)
        return
    try:
        lock = FileLock(root / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"{root}: another sweep is running in this folder") from None
    with lock:
        if (root / PLAN).exists():
            Plan.read(root / PLAN)  # Refuses a newer format.
        yield root


def _selected(plan: Plan, patterns: Sequence[str], one_seed: bool) -> list[PlannedRun]:
    """The chosen runs and those that they need."""
    names: set[str] = set()
    for pattern in patterns or ["*"]:
        found = {run.system for run in plan.runs if run.system == pattern or fnmatchcase(run.system, pattern)}
        if not found:
            raise UserError(f"--only '{pattern}' matches no system of the grid")
        names |= found
    runs = plan.runs
    if one_seed:
        first = {run.system: run for run in reversed(runs)}
        firsts = {run.folder for run in first.values()}
        for run in runs:
            fewer = [member for member in run.members if member in firsts]
            run.members = fewer if len(fewer) > 1 else run.members[:2]
        wanted = {first[name].folder for name in names}
    else:
        wanted = {run.folder for run in runs if run.system in names}
    for run in reversed(runs):
        if run.folder in wanted:
            wanted.update(run.needs)
    return [run for run in runs if run.folder in wanted]


class _Sweep:
    def __init__(self, runs: list[PlannedRun], root: Path, build_only: bool, say: Callable[[str], None]):
        self._runs = {run.folder: run for run in runs}
        self._root, self._build_only, self._say = root, build_only, say
        self._outcomes: dict[str, str] = {}

    def run(self, resources: Resources) -> Counter[str]:
        waiting = self._unfinished()
        for run in self._runs.values():
            if run.obstacle:
                self._finish(run, run.obstacle.status, run.obstacle.reason)
            elif run not in waiting:
                self._outcomes[run.folder] = "done"
        if earlier := list(self._outcomes.values()).count("done"):
            self._say(f"{earlier} of {len(self._runs)} runs were done already")
        self._mention_absent_evaluations()
        if waiting:
            executor, threads, use_gpu = _start(resources, len(waiting))
            with closing(executor):
                self._execute(waiting, executor, threads, use_gpu)
        return Counter(self._outcomes.values())

    def _unfinished(self) -> list[PlannedRun]:
        """An archive that was deleted to save space is made again only if something needs it."""
        unfinished: list[PlannedRun] = []
        needed: set[str] = set()
        for run in reversed(self._runs.values()):
            has_model, was_made = run.has_model(self._root), (self._root / run.folder / RUN_RECORD).is_file()
            is_wanted = not was_made or (run.folder in needed and not has_model)
            if not run.obstacle and (is_wanted or run.evaluations_to_do(self._root)):
                unfinished.insert(0, run)
                needed.update([] if has_model else run.needs)
        return unfinished

    def _mention_absent_evaluations(self) -> None:
        notices = (
            f"absent: evaluation '{name}': {evaluation.obstacle.reason}"
            for run in self._runs.values()
            for name, evaluation in run.evaluations.items()
            if evaluation.obstacle and not run.obstacle
        )
        for notice in dict.fromkeys(notices):
            self._say(notice)

    def _execute(self, waiting: list[PlannedRun], executor: Executor, threads: int, use_gpu: bool) -> None:
        shell = {name: value for name, value in os.environ.items() if name.startswith(_FORWARDED)}
        running: dict[Future[str | None], PlannedRun] = {}
        while waiting or running:
            for run in list(waiting):
                if len(running) >= executor.capacity or not all(need in self._outcomes for need in run.needs):
                    continue
                waiting.remove(run)
                sources = (self._runs[need] for need in run.needs)
                lost = next((source for source in sources if not source.has_model(self._root)), None)
                if lost and not run.has_model(self._root):
                    self._fail(run, f"needs {lost.label}, which failed")
                    continue
                (self._root / run.folder / FAILURE).unlink(missing_ok=True)
                job = Job(run, self._root, Path.cwd(), shell | run.env, threads, use_gpu, self._build_only)
                running[executor.submit(job)] = run
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                error = future.exception()
                self._collect(
                    running.pop(future), describe(error) or repr(error) if error else future.result()
                )

    def _collect(self, run: PlannedRun, failure: str | None) -> None:
        if failure:
            self._fail(run, failure)
            return
        self._finish(run, "done")
        if self._build_only and not any(run.folder in other.needs for other in self._runs.values()):
            (self._root / run.folder / ARCHIVE).unlink()

    def _fail(self, run: PlannedRun, reason: str) -> None:
        with suppress(OSError):  # On a full disk the run shows as not yet run, which is true too.
            Obstacle(status="failed", reason=reason).write(self._root / run.folder / FAILURE)
        log = self._root / run.folder / LOG
        self._finish(
            run, "failed", f"{reason} (see {log})" if log.exists() and not self._build_only else reason
        )

    def _finish(self, run: PlannedRun, outcome: str, reason: str = "") -> None:
        self._outcomes[run.folder] = outcome
        word = "built" if outcome == "done" and self._build_only else outcome
        self._say(f"[{len(self._outcomes)}/{len(self._runs)}] {word}: {run.label}{reason and ': '}{reason}")


def _start(resources: Resources, runs: int) -> tuple[Executor, int, bool]:
    """The executor, the threads of each run, and whether each has a GPU."""
    gpus = [] if resources.gpu is False else _local_gpus()
    if resources.executor == "ray":
        threads, use_gpu = resources.threads or 1, bool(resources.gpu or gpus)
        return RayExecutor(resources.address, resources.workers, threads, use_gpu), threads, use_gpu
    if resources.gpu and not gpus:
        raise UserError("--gpu was given, but this machine has no GPU that torch can use")
    cores = usable_cores()
    workers = min(resources.workers or len(gpus) or max(1, cores // (resources.threads or 1)), runs)
    # torch's own count follows OMP_NUM_THREADS.
    threads = resources.threads or max(1, min(cores // workers, torch.get_num_threads()))
    return LocalExecutor(workers, gpus), threads, bool(gpus)


def _local_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them: those of CER_DEVICES, or all."""
    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:count] if visible else [str(number) for number in range(count)]
    chosen = [number for number in Settings(os.environ).devices() or range(count) if number >= 0]
    if any(number >= count for number in chosen):
        raise UserError(f"CER_DEVICES names GPU {max(chosen)}, but this machine has {count}")
    return [names[number] for number in chosen]
