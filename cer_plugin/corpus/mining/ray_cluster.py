"""Runs stages on Ray: on the user's cluster, or on a private one that talks to nothing but this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest import mock

from datatrove.executor.ray import RayPipelineExecutor

from cer_plugin.corpus.mining.executors import RunStage
from cer_plugin.corpus.mining.stages import Stage
from cer_plugin.errors import UserError

_QUIET = {"log_to_driver": False, "logging_level": "ERROR"}


def require_ray() -> None:
    if find_spec("ray") is None:
        raise UserError("--executor ray needs Ray: pip install 'cer-plugin[ray]'")


@contextmanager
def on_ray(workers: int, address: str | None) -> Iterator[RunStage]:
    """Join the cluster at `address`, or start a private one for the length of the run."""

    def run_stage(stage: Stage, items: int) -> None:
        # Each Ray task starts a process and loads the tagger, so there are no more tasks than workers.
        RayPipelineExecutor([stage], tasks=min(items, workers), mem_per_cpu_gb=0.5, **stage.bookkeeping).run()

    is_private = address in (None, "local")
    if is_private:
        # Ray reads these as it is imported. Despite its name, the second keeps it on loopback everywhere.
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray

    try:
        if is_private:
            # Even with the dashboard and usage statistics off, Ray's API server asks the cloud
            # providers' metadata addresses where it is running. Nothing here needs that server.
            with mock.patch("ray._private.node.Node.start_api_server"):
                ray.init(
                    "local", num_cpus=workers, include_dashboard=False, object_store_memory=10**8, **_QUIET
                )
        else:
            ray.init(address, **_QUIET)
    except (ConnectionError, ValueError) as error:
        raise UserError(f"Ray did not start: {error}") from None
    try:
        yield run_stage
    finally:
        ray.shutdown()
