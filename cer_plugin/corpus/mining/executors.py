"""Runs the stages one after another, and waits for them."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from cer_plugin.corpus.mining.local_executor import WatchfulLocalExecutor
from cer_plugin.corpus.mining.stages import MergeStage, MineStage, ReadStage, Stage
from cer_plugin.corpus.mining.workspace import Plan, Workspace

logger = logging.getLogger(__name__)

RunStage = Callable[[Stage, int], None]
"""Runs a stage that has this many items to do."""


def run_stages(workspace: Workspace, plan: Plan, run_stage: RunStage, *, progress: bool) -> None:
    reading = ReadStage(workspace, plan)
    if reading.pending:
        with _progress_bar(workspace, "read", "batch", len(plan.batches()), shown=progress):
            run_stage(reading, len(reading.pending))
    chunks = list(workspace.chunks())
    pending = [chunk for chunk in chunks if not workspace.is_mined(chunk)]
    if len(pending) < len(chunks):
        logger.warning("Resuming: %d of %d chunks are mined already", len(chunks) - len(pending), len(chunks))
    if pending:
        with _progress_bar(workspace, "mined", "chunk", len(chunks), shown=progress):
            run_stage(MineStage(workspace, plan.rules, pending), len(pending))
    MergeStage(workspace, plan).run()


@contextmanager
def on_this_machine(workers: int) -> Iterator[RunStage]:
    def run_stage(stage: Stage, items: int) -> None:
        # A task for each item keeps every worker busy to the end.
        WatchfulLocalExecutor([stage], tasks=items, workers=workers, **stage.bookkeeping).run()

    yield run_stage


@contextmanager
def _progress_bar(workspace: Workspace, folder: str, unit: str, total: int, *, shown: bool) -> Iterator[None]:
    """Follows the records in the workspace, which every executor writes in the same way."""

    def done() -> int:
        return sum(1 for _ in workspace.work.glob(f"{folder}/*.json"))

    def follow() -> None:
        while not finished.wait(max(0.5, total / 10_000)):
            bar.update(done() - bar.n)

    finished = threading.Event()
    with tqdm(desc=folder, total=total, initial=done(), unit=unit, disable=not shown) as bar:
        follower = threading.Thread(target=follow, daemon=True)
        if shown:
            follower.start()
        try:
            yield
        finally:
            finished.set()
            if shown:
                follower.join()
                bar.update(done() - bar.n)
