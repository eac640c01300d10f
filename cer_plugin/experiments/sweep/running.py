"""Runs what a plan still lacks, each run as soon as those it needs are there."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from cer_plugin.errors import UserError, describe
from cer_plugin.experiments.sweep.cost import CostTask, cost_lines
from cer_plugin.experiments.sweep.hardware import with_threads
from cer_plugin.experiments.sweep.job import Job, RunTask
from cer_plugin.experiments.sweep.planning import make_plan
from cer_plugin.experiments.sweep.records import ARCHIVE, FAILURE, LOG, PLAN, Plan, PlannedRun
from cer_plugin.files.outputs import replacing
from cer_plugin.jobs.lock import claim
from cer_plugin.jobs.running import open_pool, run_stages
from cer_plugin.jobs.work import Pool, Resources, Stage, Workload

_SLURM_FOLDER = ".slurm"
_NO_ESTIMATE = "the cost is timed where the runs go, so for Slurm use `srun cer sweep ... --estimate`"
_WORKLOAD = Workload(
    memory_gb=16,
    isolated=True,
    # The last two are imported on first use, which would cost every run two seconds.
    preloaded=[
        "cer_plugin.experiments.sweep.worker",
        "torch._dynamo",
        "transformers.models.bert.modeling_bert",
    ],
)


def sweep(
    grid_file: Path,
    root: Path,
    profile: str = "cpu",
    *,
    only: Sequence[str] = (),
    build_only: bool = False,
    reuse_runs: bool = False,
    resources: Resources,
    say: Callable[[str], None] = print,
) -> Counter[str]:
    """Counts the runs that are "done", "failed", "absent" and, on Slurm, "queued".

    The paper profile says first what it will cost.
    """
    if build_only and resources.executor == "slurm":
        raise UserError("--build-only keeps nothing that a Slurm job could work on; run it without Slurm")
    with _workplace(root.resolve(), build_only) as folder:
        plan = make_plan(grid_file, profile, folder, reuse_runs=reuse_runs)
        runs = _selected(plan, only, build_only)
        _store(plan, folder, say)
        if outdated := sum(bool(run.earlier_versions(folder)) and not run.was_made(folder) for run in runs):
            say(
                f"Finished runs ({outdated}) are made again, because the code or a hub model has changed; "
                "--reuse-runs accepts them as they are"
            )
        work = _Sweep(runs, folder, build_only, say)
        if profile == "paper" and not build_only:
            work.say_cost(resources)
        return work.run(resources)


def estimate(
    grid_file: Path,
    root: Path,
    profile: str = "cpu",
    *,
    only: Sequence[str] = (),
    reuse_runs: bool = False,
    resources: Resources,
    say: Callable[[str], None] = print,
) -> None:
    """Says what the runs that `root` still lacks will cost, and writes nothing."""
    if resources.executor == "slurm":
        raise UserError(_NO_ESTIMATE)
    plan = make_plan(grid_file, profile, root.resolve(), reuse_runs=reuse_runs)
    _Sweep(_selected(plan, only, False), root.resolve(), False, say).say_cost(resources)


@contextmanager
def _workplace(root: Path, build_only: bool) -> Iterator[Path]:
    if build_only and not root.is_file():
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix=".build-") as scratch:
            yield Path(scratch)
    else:
        with claim(root, "cer sweep", root / ".lock", root / _SLURM_FOLDER):
            yield root


def _store(plan: Plan, root: Path, say: Callable[[str], None]) -> None:
    """An earlier plan is kept if it is the only way to some finished run."""
    if (root / PLAN).exists():
        earlier = Plan.read(root / PLAN)  # Refuses a newer format, and anybody else's file.
        folders = {run.folder for run in plan.runs}
        if any(run.was_made(root) and run.folder not in folders for run in earlier.runs):
            number = 1
            while (kept := root / f"sweep-{number}.json").exists():
                number += 1
            with replacing(kept) as scratch:
                scratch.write_bytes((root / PLAN).read_bytes())
            say(f"The earlier results stay, and `cer report {kept}` shows them")
    plan.write(root / PLAN)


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
        if waiting and resources.executor == "slurm":
            self._queue(waiting, resources)
        elif waiting:
            resources = with_threads(resources, len(waiting))
            with open_pool(_WORKLOAD, resources) as pool:
                self._execute(waiting, pool, resources)
        return Counter(self._outcomes.values())

    def say_cost(self, resources: Resources) -> None:
        runs = [run for run in self._unfinished() if not run.has_model(self._root)]
        if reasons := [run.obstacle.reason for run in self._runs.values() if run.obstacle]:
            self._say(f"{len(reasons)} runs cannot start, and are not counted. The first: {reasons[0]}")
        if not runs:
            self._say("Expected cost: nothing is left to train.")
        elif resources.executor == "slurm":
            self._say(f"No expected cost: {_NO_ESTIMATE}")
        else:
            systems = list({run.system: run for run in runs}.values())
            self._say(f"Timing a few steps of each system ({len(systems)}), for the cost of {len(runs)} runs")
            resources = with_threads(resources, len(runs))
            with open_pool(_WORKLOAD, resources) as pool:
                costs = pool.submit(CostTask(systems, self._runs, Path.cwd(), resources.gpu)).result()
                workers = min(pool.capacity, len(runs))
            threads = resources.threads or 1
            unit = "one GPU" if resources.gpu else f"{threads} CPU thread{'s' * (threads > 1)}"
            for line in cost_lines(runs, costs, unit, workers):
                self._say(line)

    def _unfinished(self) -> list[PlannedRun]:
        """An archive that was deleted to save space is made again only if something needs it."""
        unfinished: list[PlannedRun] = []
        needed: set[str] = set()
        for run in reversed(self._runs.values()):
            has_model = run.has_model(self._root)
            is_wanted = not run.was_made(self._root) or (run.folder in needed and not has_model)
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

    def _job(self, run: PlannedRun, resources: Resources) -> Job:
        (self._root / run.folder / FAILURE).unlink(missing_ok=True)
        sources = [self._runs[need] for need in run.needs]
        threads = resources.threads or 1
        return Job(run, sources, self._root, Path.cwd(), threads, resources.gpu, self._build_only)

    def _queue(self, waiting: list[PlannedRun], resources: Resources) -> None:
        """A stage holds the runs whose sources are all in the stages before it."""
        depths: dict[str, int] = {}
        tasks: dict[int, list[RunTask]] = {}
        for run in waiting:
            depths[run.folder] = depth = 1 + max((depths.get(need, 0) for need in run.needs), default=0)
            tasks.setdefault(depth, []).append(RunTask(self._job(run, resources)))
            self._outcomes[run.folder] = "queued"
        stages = [Stage(f"runs-{depth}", partial(list, some), len(some)) for depth, some in tasks.items()]
        jobs = run_stages(stages, _WORKLOAD, resources, self._root / _SLURM_FOLDER)
        self._say(f"Submitted Slurm jobs {', '.join(jobs)}")

    def _execute(self, waiting: list[PlannedRun], pool: Pool, resources: Resources) -> None:
        running: dict[Future[None], Job] = {}
        while waiting or running:
            for run in list(waiting):
                if len(running) < pool.capacity and all(need in self._outcomes for need in run.needs):
                    waiting.remove(run)
                    job = self._job(run, resources)
                    running[pool.submit(RunTask(job))] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._collect(running.pop(future), future.exception())

    def _collect(self, job: Job, error: BaseException | None) -> None:
        if error:
            job.note_failure(reason := describe(error) or repr(error))
            has_log = (job.folder / LOG).exists() and not self._build_only
            self._finish(job.run, "failed", f"{reason} (see {job.folder / LOG})" if has_log else reason)
            return
        self._finish(job.run, "done")
        if self._build_only and not any(job.run.folder in other.needs for other in self._runs.values()):
            (job.folder / ARCHIVE).unlink()

    def _finish(self, run: PlannedRun, outcome: str, reason: str = "") -> None:
        self._outcomes[run.folder] = outcome
        word = "built" if outcome == "done" and self._build_only else outcome
        self._say(f"[{len(self._outcomes)}/{len(self._runs)}] {word}: {run.label}{reason and ': '}{reason}")
