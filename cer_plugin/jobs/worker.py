"""Sets up a process that was started to run our tasks and nothing else."""

import os
import sys
from dataclasses import dataclass
from typing import Any

from cer_plugin.jobs.work import Workload


@dataclass(frozen=True)
class _Unimportable:
    names: tuple[str, ...]

    def find_spec(self, name: str, *_: Any) -> None:
        if name in self.names:
            raise ModuleNotFoundError(f"this worker does without {name}", name=name)


def prepare_worker(workload: Workload, threads: int, gpu: str | None) -> None:
    """Call it before a task is unpickled, because libraries read these variables as they are imported.

    `gpu` is "" for none, and None where Ray or Slurm has chosen one.
    """
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    if torch := sys.modules.get("torch"):  # The fork server has imported it already.
        torch.set_num_threads(threads)
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    finder = _Unimportable(tuple(workload.never_imported))
    if finder.names and finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)
