"""Quicker CPU kernels for the two operations that dominate a profile."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _mkl_is_slow_here() -> bool:
    """torch multiplies fp32 matrices with MKL, which runs at half of oneDNN's speed on AMD's AVX-512."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    try:
        with Path("/proc/cpuinfo").open(encoding="utf-8") as file:
            return "AuthenticAMD" in file.read(200) and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    except OSError:
        return False


PREFER_ONEDNN = _mkl_is_slow_here()
"""Only our own layers follow this; torch is left as it is."""
# Below this, setting oneDNN up for a new shape costs more than it saves.
_FEWEST_MULTIPLIES = 2**24


def _onednn(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return _onednn(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = context.saved_tensors
        for_rows, for_weight, for_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _onednn(gradient, weight.T) if for_rows else None,
            _onednn(gradient.T, rows.T) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def linear(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(rows, inputs) -> (rows, outputs)."""
    if (
        PREFER_ONEDNN
        and not torch.compiler.is_exporting()
        and rows.is_cpu
        and rows.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and len(rows) * weight.numel() >= _FEWEST_MULTIPLIES
    ):
        return OneDnnLinear.apply(rows, weight, bias)
    return functional.linear(rows, weight, bias)


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout: float, scale: float
) -> Tensor:
    """On a CPU, attention's gradient takes nine times as long in bf16 as in fp32."""
    if not (query.is_cpu and query.dtype == torch.bfloat16 and query.requires_grad):
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scale)
    with torch.autocast("cpu", enabled=False):
        mask = mask.float() if mask is not None and mask.is_floating_point() else mask
        return attention(query.float(), key.float(), value.float(), mask, dropout, scale)


class Dropout(nn.Dropout):
    """On the CPU, cuts each 64-bit random number into four, and so rounds `p` to a 65,536th."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        count = values.numel()
        draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[:count].view(values.shape) >= int(self.p * 2**16) - 2**15
        return values * kept.to(values.dtype).div_(1 - self.p)
