"""Where runs execute. Each gets a process of its own, so a crash or a leak ends with it."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Protocol

from cer_plugin.experiments.sweep.job import Job
from cer_plugin.jobs.processes import follow_parent
from cer_plugin.jobs.ray_connection import connect_to_ray

# The last two are imported on first use, which would cost every run two seconds.
_PRELOADED = [
    "cer_plugin.experiments.sweep.worker",
    "torch._dynamo",
    "transformers.models.bert.modeling_bert",
]


class Executor(Protocol):
    capacity: int
    """How many runs to have under way."""

    def submit(self, job: Job) -> "Future[str | None]":
        """The result is why the run failed, or None."""

    def close(self) -> None:
        """Stop whatever still runs."""


class LocalExecutor:
    """Workers take the GPUs in turn. Without any, they see none."""

    def __init__(self, workers: int, gpus: Sequence[str]) -> None:
        self.capacity = workers
        self._threads = ThreadPoolExecutor(workers)
        self._free_devices: queue.SimpleQueue[str] = queue.SimpleQueue()
        for worker in range(workers):
            self._free_devices.put(gpus[worker % len(gpus)] if gpus else "")
        # A fork server imports AllenNLP once for all runs. CUDA and macOS do not survive a fork.
        forks = sys.platform == "linux" and not gpus
        self._context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
        if forks:
            self._context.set_forkserver_preload(_PRELOADED)
        self._running: set[BaseProcess] = set()
        self._closed = False
        self._starting = threading.Lock()

    def submit(self, job: Job) -> "Future[str | None]":
        return self._threads.submit(self._run, job)

    def _run(self, job: Job) -> str | None:
        device = self._free_devices.get()
        try:
            return self._run_in_process(replace(job, env=job.env | {"CUDA_VISIBLE_DEVICES": device}))
        finally:
            self._free_devices.put(device)

    def _run_in_process(self, job: Job) -> str | None:
        receiver, sender = self._context.Pipe(duplex=False)
        process = self._context.Process(target=_child, args=(job, sender))
        with receiver:
            with self._starting, sender:
                if self._closed:
                    return "interrupted"
                process.start()
                self._running.add(process)
            try:
                return receiver.recv()
            except EOFError:
                process.join()
                return _describe_exit(process.exitcode)
            finally:
                process.join()
                self._running.discard(process)

    def close(self) -> None:
        with self._starting:
            self._closed = True
            for process in list(self._running):
                process.kill()
        self._threads.shutdown(cancel_futures=True)


def _describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "its process was killed, perhaps for want of memory"
    return f"its process died of signal {-code}" if code < 0 else f"its process exited with status {code}"


def _child(job: Job, sender: Connection) -> None:
    follow_parent()
    sender.send(_execute(job))


def _execute(job: Job) -> str | None:
    os.environ.update(job.env)
    from cer_plugin.experiments.sweep.worker import execute  # After the environment has chosen the GPU.

    return execute(job)


class RayExecutor:
    """Every node needs this package, and the data and the sweep's folder under the same paths."""

    def __init__(self, address: str | None, workers: int | None, threads: int, use_gpu: bool) -> None:
        self._ray = ray = connect_to_ray(address)
        self.capacity = workers or sys.maxsize
        self._task = ray.remote(num_cpus=threads, num_gpus=int(use_gpu), max_calls=1, max_retries=1)(_execute)

    def submit(self, job: Job) -> "Future[str | None]":
        hidden = {} if job.use_gpu else {"CUDA_VISIBLE_DEVICES": ""}
        return self._task.remote(replace(job, env=job.env | hidden)).future()

    def close(self) -> None:
        self._ray.shutdown()
