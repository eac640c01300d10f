"""Lets torch's meta device stand in for a GPU, to find tensors that were made in the wrong place.

A meta tensor has a shape but no values. By itself, it mixes with CPU tensors in many operations that a GPU
refuses, and it stops any code that reads a result.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_aten = torch.ops.aten
_INDEXING = {_aten.index, _aten.index_put, _aten.index_put_, _aten._index_put_impl_}
# These copy between devices, or take their lengths from the CPU.
_MAY_MIX = {_aten.copy_, _aten._pack_padded_sequence, _aten._has_compatible_shallow_copy_type}


class WrongDeviceError(RuntimeError):
    pass


class _GpuRules(TorchDispatchMode):
    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, operation = kwargs or {}, function.overloadpacket
        if torch.is_inference_mode_enabled():  # There, composites such as `to` and `item` arrive whole.
            with self:
                result = function.decompose(*args, **kwargs)
            if result is not NotImplemented:
                return result
        # A GPU's tensor may be indexed from the CPU, but not the other way round.
        operands = [args[0], *args[2:]] if operation in _INDEXING and args[0].is_meta else args
        tensors = [leaf for leaf in tree_leaves((operands, kwargs)) if isinstance(leaf, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            if operation not in _MAY_MIX and any(tensor.is_cpu and tensor.dim() for tensor in tensors):
                raise WrongDeviceError(f"{function} was given tensors of both the CPU and the device")
            # Whatever is read back from the device is 1.
            if operation is _aten._local_scalar_dense:
                return torch.ones((), dtype=args[0].dtype).item()
            if operation is _aten._to_copy and kwargs.get("device") == torch.device("cpu"):
                return torch.ones_like(args[0], dtype=kwargs.get("dtype"), device="cpu")
            if operation is _aten.index:
                return function(args[0], list(map(_with_values, args[1])))
        return function(*args, **kwargs)


def _with_values(index: torch.Tensor | None) -> torch.Tensor | None:
    """A mask's values decide the shape of what it selects."""
    is_mask = index is not None and index.is_meta and index.dtype == torch.bool
    return torch.ones_like(index, device="cpu") if is_mask else index


@contextmanager
def meta_as_gpu() -> Iterator[None]:
    """Run a model that is on the meta device in here. Its answers mean nothing."""
    with (
        mock.patch("torch.autocast", lambda *_, **__: nullcontext()),  # It refuses the meta device.
        _GpuRules(),
    ):
        yield
