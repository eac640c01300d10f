"""datatrove's local executor, on a process pool that notices deaths.

The stock pool waits for ever when a worker is killed, and its helpers outlive a killed parent.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from datatrove.executor.local import LocalPipelineExecutor
from loguru import logger

from cer_plugin.errors import UserError
from cer_plugin.jobs.processes import follow_parent

_executor: "WatchfulLocalExecutor"


class WatchfulLocalExecutor(LocalPipelineExecutor):
    def run(self) -> None:
        workers = min(self.workers, self.tasks)
        if workers <= 1:
            for rank in range(self.tasks):
                self._run_for_rank(rank)
            return
        others = set(multiprocessing.active_children())
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(self,)) as pool:
            try:
                for task in as_completed([pool.submit(_run_task, rank) for rank in range(self.tasks)]):
                    task.result()
            except BrokenProcessPool:
                raise UserError("a worker was killed; run the command again to resume") from None
            except BaseException:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.terminate()
                raise


def _start_worker(executor: WatchfulLocalExecutor) -> None:
    global _executor
    _executor = executor
    logger.disable("datatrove")
    follow_parent()


def _run_task(rank: int) -> None:
    _executor._run_for_rank(rank)
