"""Linear layers in int8, on the oneDNN kernel that torchao's x86 back end compiles to.

Each token has its own scale. With `steady_sums`, that keeps a score from depending on its batch mates.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.nn.layers import Linear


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
        self._weight_sums = self.weight.sum(1) * scales

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_packed": None}  # oneDNN's layout cannot be pickled.

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._packed = torch.ops.onednn.qlinear_prepack(self.weight, None)

    def forward(self, values: Tensor) -> Tensor:
        rows = values.reshape(-1, values.shape[-1])
        # From each row's least to its greatest: a range around zero would waste half of the levels.
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_(min=1e-12).div_(255)
        # The cast rounds down, hence the half step. It is quicker by way of int16.
        levels = (rows - (low - step / 2)).mul_(step.reciprocal()).short().to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self.scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        torch.addcmul(self.bias, product, step, out=product).addcmul_(low, self._weight_sums)
        return product.view(*values.shape[:-1], len(self.bias))


@cache
def _weight_levels() -> int:
    """127, or 63 on a CPU without VNNI, whose 16-bit sums would overflow."""
    ones = Linear(64, 64).requires_grad_(False)
    ones.weight.fill_(1)
    ones.bias.zero_()
    rows = torch.ones(64, 64)
    rows[:, 0] = 0  # The others then take the highest level.
    for levels in (127, 63):
        try:
            if torch.allclose(Int8Linear(ones, levels)(rows), ones(rows), rtol=1e-3):
                return levels
        except (AttributeError, RuntimeError):
            break
    raise UserError("int8 needs oneDNN's integer kernels, which this build of torch lacks; use fp32")
