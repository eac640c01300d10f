"""What there is to do, and what the user offers to do it with."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Protocol

from cer_plugin.errors import UserError


class Task(Protocol):
    """A piece of work that can be pickled, and that is safe to repeat after a kill."""

    def is_done(self) -> bool: ...

    def run(self) -> Any: ...


@dataclass(frozen=True)
class Stage:
    """Tasks that may run side by side, once the stages before them have ended."""

    name: str
    tasks: Callable[[], Sequence[Task]]
    """Lists them, done or not, and always in one order. Slurm needs to pickle it."""
    size: int | None = None
    """The number of tasks, where that is known before the earlier stages have run."""


@dataclass(frozen=True)
class Workload:
    """What one kind of task needs of the process that runs it."""

    memory_gb: int
    """Asked of Slurm."""
    isolated: bool = False
    """Each task gets a new process, and its failure does not hold up the later stages on Slurm."""
    preloaded: Sequence[str] = ()
    """Slow modules to import once for all isolated tasks, where processes can be forked."""
    never_imported: Sequence[str] = ()
    """Heavy modules that a library would import if it could, although the tasks have no use for them."""


@dataclass(frozen=True)
class Resources:
    executor: str = "local"
    workers: int | None = None
    threads: int | None = None
    gpu: bool = False
    """Whether each task gets a GPU."""
    local_gpus: Sequence[str] = ()
    """Those to use on this machine, as CUDA_VISIBLE_DEVICES names them."""
    ray_address: str | None = None
    """None starts a private cluster."""
    sbatch: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The user's variables. `jobs.environment` decides which of them a cluster gets."""

    @property
    def is_remote(self) -> bool:
        return self.executor == "slurm" or (self.executor == "ray" and self.ray_address is not None)


class Pool(Protocol):
    capacity: int
    """How many tasks run at once."""

    def submit(self, task: Task) -> "Future[Any]": ...

    def close(self) -> None:
        """Stop whatever still runs."""


class WorkerDiedError(UserError):
    """A task's process ended without an answer."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
