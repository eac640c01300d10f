"""Linear layers in int8, on the oneDNN kernel that torchao's x86 back end compiles to.

Each token has its own scale. With `BatchProofSums`, that keeps a score from depending on its batch mates.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from cer_plugin.errors import UserError
from cer_plugin.nn.layers import Linear

_ZERO = 128


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, weight_levels: int | None = None) -> None:
        super().__init__()
        weight = linear.weight.detach()
        scales = weight.abs().amax(1).clamp(min=1e-12) / (weight_levels or _weight_levels())
        self.weight: Tensor
        self.scales: Tensor
        self.bias: Tensor
        self.register_buffer("weight", (weight / scales[:, None]).round().to(torch.int8))
        self.register_buffer("scales", scales)
        self.register_buffer(
            "bias", torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        )
        self._packed = torch.ops.onednn.qlinear_prepack(self.weight, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.int64)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_packed": None}  # oneDNN's layout cannot be pickled.

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._packed = torch.ops.onednn.qlinear_prepack(self.weight, None)

    def forward(self, values: Tensor) -> Tensor:
        rows = values.reshape(-1, values.shape[-1])
        # Two reductions are quicker than abs(), which would write a copy.
        largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        step = largest.clamp_(min=1e-12).div_(127)
        # The cast rounds down, hence the half.
        levels = torch.addcmul(_ROUNDED_ZERO, rows, step.reciprocal()).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, self._packed, self.scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self.bias, product, step, out=product).view(*values.shape[:-1], len(self.bias))


_ROUNDED_ZERO = torch.tensor([_ZERO + 0.5])


@cache
def _weight_levels() -> int:
    """127, or 63 on a CPU without VNNI, whose 16-bit sums would overflow."""
    ones = Linear(64, 64).requires_grad_(False)
    ones.weight.fill_(1)
    ones.bias.zero_()
    rows = torch.ones(64, 64)
    for levels in (127, 63):
        try:
            if torch.allclose(Int8Linear(ones, levels)(rows), ones(rows), rtol=1e-3):
                return levels
        except (AttributeError, RuntimeError):
            break
    raise UserError("int8 needs oneDNN's integer kernels, which this build of torch lacks; use fp32")


class BatchProofSums(TorchFunctionMode):
    """Does the products that stay in floating point, which are mostly attention, in fp64.

    In fp32 their last bit depends on the batch's shape. That is enough to move a number to the next int8
    level, and each further layer multiplies the difference, up to 0.02 of a probability.
    """

    _PRODUCTS = frozenset(
        {functional.scaled_dot_product_attention, functional.linear, functional.softmax}
        | {torch.bmm, torch.matmul, torch.softmax, Tensor.matmul, Tensor.__matmul__, Tensor.softmax}
    )

    def __torch_function__(self, function: Any, types: Any, values: Any = (), options: Any = None) -> Any:
        options = options or {}
        if function not in self._PRODUCTS:
            return function(*values, **options)
        return function(*map(_widened, values), **{name: _widened(options[name]) for name in options}).float()


def _widened(value: Any) -> Any:
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value
