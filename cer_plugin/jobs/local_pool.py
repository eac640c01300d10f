"""Worker processes on this machine. A worker's death fails one task, and the parent's death ends them all."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from cer_plugin.jobs.work import Resources, Task, WorkerDiedError, Workload
from cer_plugin.jobs.worker import prepare_worker


class LocalPool:
    """Workers take the GPUs in turn. Without any, they see none."""

    def __init__(self, workload: Workload, resources: Resources, workers: int) -> None:
        self.capacity = workers
        gpus = resources.local_gpus if resources.gpu else [""]
        forks = bool(workload.preloaded) and sys.platform == "linux" and not resources.gpu
        context = multiprocessing.get_context("forkserver" if forks else "spawn")
        if forks:
            context.set_forkserver_preload(["cer_plugin.jobs.fork_server", *workload.preloaded])
        self._workers = [
            _Worker(context, workload, resources.threads or 1, gpus[number % len(gpus)])
            for number in range(workers)
        ]
        # The last one back is the next one out, so that no more processes start than are needed.
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in reversed(self._workers):
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(workers)

    def submit(self, task: Task) -> "Future[Any]":
        return self._threads.submit(self._run, task)

    def _run(self, task: Task) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()


class _Worker:
    """One place in the pool. It starts a process when it needs one."""

    def __init__(self, context: Any, workload: Workload, threads: int, gpu: str) -> None:
        self._context, self._isolated, self._setup = context, workload.isolated, (workload, threads, gpu)
        self._process: Any = None
        self._killed = False
        self._starting = threading.Lock()

    def run(self, task: Task) -> Any:
        with self._starting:
            if self._killed:
                raise WorkerDiedError("interrupted")
            if self._process is None:
                self._connection, theirs = self._context.Pipe()
                with theirs:
                    process = self._context.Process(target=_serve, args=(theirs, *self._setup))
                    process.start()
                self._process = process
        try:
            self._connection.send(task)
            result, error = self._connection.recv()
        except (EOFError, ConnectionError):
            raise WorkerDiedError(_describe_exit(self.stop())) from None
        if self._isolated:
            self.stop()
        if error:
            raise error
        return result

    def stop(self) -> int:
        """Returns the exit status."""
        process = self._process
        if process is None:
            return 0
        self._connection.close()
        process.join()
        self._process = None
        return process.exitcode

    def kill(self) -> None:
        with self._starting:
            self._killed = True
            if process := self._process:
                process.kill()


def _describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "a worker was killed, perhaps for want of memory"
    return f"a worker died of signal {-code}" if code < 0 else f"a worker exited with status {code}"


def _serve(connection: Connection, workload: Workload, threads: int, gpu: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for everyone.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    prepare_worker(workload, threads, gpu)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(_attempt(connection.recv()))


def _attempt(task: Task) -> tuple[Any, Exception | None]:
    try:
        return task.run(), None
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return None, error


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
