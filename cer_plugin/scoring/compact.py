"""Rows of numbers in 16 bits each, with a scale for each row: half of fp32, and finer than fp16."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def _layout(width: int) -> np.dtype:
    return np.dtype([("step", "<f4"), ("levels", "<i2", width)])


def compact(rows: Vectors) -> NDArray[np.void]:
    """One record for each row. Take `tobytes()` of one or of all."""
    records = np.empty(len(rows), _layout(rows.shape[1]))
    records["step"] = np.abs(rows).max(1, initial=1e-12) / (2**15 - 1)
    records["levels"] = np.rint(rows / records["step"][:, None])
    return records


def expand(content: bytes, width: int) -> Vectors:
    records = np.frombuffer(content, _layout(width))
    return records["levels"] * records["step"][:, None]
