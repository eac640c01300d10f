"""Which GPUs and how many threads the runs of a sweep get."""

from dataclasses import replace

import torch

from cer_plugin.errors import UserError
from cer_plugin.jobs.running import local_workers
from cer_plugin.jobs.work import Resources, usable_cores
from cer_plugin.settings import Settings


def with_gpus(resources: Resources, wanted: bool | None) -> Resources:
    """`wanted=None` uses GPUs if this machine has any."""
    if wanted is False:
        return resources
    named, count = Settings(resources.environment).devices(), torch.cuda.device_count()
    chosen = [number for number in named or range(count) if number >= 0]
    if resources.is_remote:
        if named and chosen:
            raise UserError(
                "a cluster hands out its own GPUs; unset CER_DEVICES, and ask for them with --gpu"
            )
        return replace(resources, gpu=bool(wanted or chosen))
    if any(number >= count for number in chosen):
        raise UserError(f"CER_DEVICES names GPU {max(chosen)}, but this machine has {count}")
    if wanted and not chosen:
        raise UserError("--gpu was given, but this machine has no GPU that torch can use")
    visible = resources.environment.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [str(number) for number in range(count)]
    return replace(resources, gpu=bool(chosen), local_gpus=[names[number] for number in chosen])


def with_threads(resources: Resources, runs: int) -> Resources:
    """On this machine, a few runs share out all the cores."""
    if resources.executor != "local":
        return resources
    workers = min(local_workers(resources), runs)
    # torch's own count follows OMP_NUM_THREADS.
    threads = resources.threads or max(1, min(usable_cores() // workers, torch.get_num_threads()))
    return replace(resources, workers=workers, threads=threads)
