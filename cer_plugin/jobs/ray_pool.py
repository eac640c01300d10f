"""Joins the user's Ray cluster, or starts a private one that talks to nothing but this machine."""

import os
import pickle
import socket
from concurrent.futures import Future
from functools import partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from cer_plugin.errors import UserError
from cer_plugin.jobs.environment import for_ray
from cer_plugin.jobs.work import Resources, Task, WorkerDiedError, Workload, usable_cores
from cer_plugin.jobs.worker import prepare_worker

_QUIET = {"log_to_driver": False, "logging_level": "ERROR"}
_SECONDS_TO_CONNECT = 10


class RayPool:
    """Every node needs this package, and the inputs and the output under the same paths."""

    def __init__(self, workload: Workload, resources: Resources) -> None:
        threads = resources.threads or 1
        needs = {"CPU": threads, "GPU": 1} if resources.gpu else {"CPU": threads}
        self._ray = ray = _connect(resources, threads)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        room = sum(int(min(node.get(kind, 0) // needs[kind] for kind in needs)) for node in nodes)
        # Ray would wait for ever. A cluster that has only a head without cores grows on demand.
        if not room and any(node.get("CPU") for node in nodes):
            ray.shutdown()
            wanted = f"{threads} core{'s' * (threads > 1)}{' and a GPU' * resources.gpu}"
            raise UserError(f"each task needs {wanted}, and no node of the Ray cluster has that")
        self.capacity = resources.workers or room or usable_cores()
        self._setup = workload, threads, None if resources.gpu else ""
        self._remote = ray.remote(
            num_cpus=threads, num_gpus=int(resources.gpu), max_calls=int(workload.isolated), max_retries=1
        )(_run)

    def submit(self, task: Task) -> "Future[Any]":
        outcome: Future[Any] = Future()
        remote = self._remote.remote(pickle.dumps(task), *self._setup)
        remote.future().add_done_callback(partial(_settle, outcome))
        return outcome

    def close(self) -> None:
        self._ray.shutdown()


def _run(task: bytes, workload: Workload, threads: int, gpu: str | None) -> Any:
    prepare_worker(workload, threads, gpu)
    return pickle.loads(task).run()


def _settle(outcome: "Future[Any]", remote: "Future[Any]") -> None:
    """Passes on a task's own error without Ray's wrapping, and any other as one line."""
    error = remote.exception()
    if error is None:
        outcome.set_result(remote.result())
    elif isinstance(cause := getattr(error, "cause", None), UserError | OSError):
        outcome.set_exception(cause)
    elif cause is not None:
        last_line = str(error).strip().rpartition("\n")[2]
        outcome.set_exception(UserError(f"a task failed on Ray: {last_line}"))
    else:
        first_line = str(error).strip().partition("\n")[0]
        outcome.set_exception(WorkerDiedError(f"Ray lost a worker ({first_line})"))


def require_ray() -> None:
    if find_spec("ray") is None:
        raise UserError("--executor ray needs Ray: pip install 'cer-plugin[ray]'")


def _connect(resources: Resources, threads: int) -> ModuleType:
    try:
        if resources.ray_address is None:
            return _start_private_cluster(resources, threads)
        _require_listener(resources.ray_address)
        import ray

        ray.init(resources.ray_address, runtime_env={"env_vars": for_ray(resources.environment)}, **_QUIET)
        return ray
    except UserError:
        raise
    except Exception as error:  # Ray raises the bare class when a busy machine makes it time out.
        raise UserError(f"Ray did not start: {error}") from None


def _require_listener(address: str) -> None:
    """Ray itself keeps trying a dead address for minutes."""
    place = urlsplit(address if "://" in address else f"//{address}")
    if place.port is None:  # Such as "auto".
        return
    try:
        socket.create_connection((place.hostname, place.port), _SECONDS_TO_CONNECT).close()
    except OSError as error:
        raise UserError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None


def _start_private_cluster(resources: Resources, threads: int) -> ModuleType:
    # Ray reads these as it is imported. Despite its name, the second keeps it on loopback everywhere.
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray

    gpus = resources.local_gpus if resources.gpu else []
    with (
        # Even with the dashboard and usage statistics off, Ray's API server asks the cloud
        # providers' metadata addresses where it is running. Nothing here needs that server.
        mock.patch("ray._private.node.Node.start_api_server"),
        mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=",".join(gpus)),
    ):
        ray.init(
            "local",
            num_cpus=resources.workers * threads if resources.workers else max(usable_cores(), threads),
            num_gpus=len(gpus),
            include_dashboard=False,
            object_store_memory=10**8,
            **_QUIET,
        )
    return ray
