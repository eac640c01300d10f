"""glibc hands large freed blocks back to the system, and faulting them in again took a third of a batch."""

import ctypes
import os
import platform

import torch

_LARGEST_ADAPTIVE_THRESHOLD = 32 * 2**20
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_KERNELS_KEPT = 96


def reuse_batch_memory() -> None:
    """For a command that scores: after freeing one such block, glibc keeps up to twice its size by itself."""
    torch.empty(_LARGEST_ADAPTIVE_THRESHOLD - 2**16, dtype=torch.uint8)


def reuse_all_memory() -> None:
    """For a process that only trains: up to 1 GB of freed memory is kept for the next batch."""
    # Packed batches differ in size, so oneDNN seldom reuses an old kernel, and many splinter the heap.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(_KERNELS_KEPT))
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
