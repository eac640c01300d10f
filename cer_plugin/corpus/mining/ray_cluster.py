"""Runs stages on Ray."""

from collections.abc import Iterator
from contextlib import contextmanager

from datatrove.executor.ray import RayPipelineExecutor

from cer_plugin.corpus.mining.executors import RunStage
from cer_plugin.corpus.mining.stages import Stage
from cer_plugin.jobs.ray_connection import connect_to_ray


@contextmanager
def on_ray(workers: int, address: str | None) -> Iterator[RunStage]:
    """Join the cluster at `address`, or start a private one for the length of the run."""

    def run_stage(stage: Stage, items: int) -> None:
        # Each Ray task starts a process and loads the tagger, so there are no more tasks than workers.
        RayPipelineExecutor([stage], tasks=min(items, workers), mem_per_cpu_gb=0.5, **stage.bookkeeping).run()

    ray = connect_to_ray(address, private_cores=workers)
    try:
        yield run_stage
    finally:
        ray.shutdown()
