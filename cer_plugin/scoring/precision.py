"""Puts a loaded network on its device, in fp32, bf16 or int8."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import nn

from cer_plugin.errors import UserError
from cer_plugin.nn.layers import Linear
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.scoring.int8 import Int8Linear
from cer_plugin.scoring.steady_sums import WideSums
from cer_plugin.scoring.traits import is_like_fast

PRECISIONS = ("fp32", "bf16", "int8")


def choose_device(name: str | torch.device | None, precision: str) -> torch.device:
    """The named device, or else the best one for `precision`. A pairing that cannot run is an error."""
    if precision not in PRECISIONS:
        raise UserError(f"unknown precision '{precision}'; expected {', '.join(PRECISIONS)}")
    if name is None:
        name = "cuda" if torch.cuda.is_available() and precision != "int8" else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UserError(f"unknown device '{name}'; expected cpu, cuda or cuda:N") from None
    if precision == "int8" and device.type != "cpu":
        raise UserError("int8 runs on the CPU only; on a GPU use bf16")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(f"there is no GPU '{name}': torch finds {torch.cuda.device_count()}")
    if precision == "bf16" and not has_bf16(device):
        raise UserError(f"this {device.type} device has no bf16 instructions; use fp32, or int8 on a CPU")
    return device


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def running(precision: str) -> Iterator[None]:
    """Call a converted network inside this. It affects only this thread."""
    with torch.inference_mode(), WideSums() if precision == "int8" else nullcontext():
        yield


def convert(network: PairNetwork, precision: str) -> None:
    if precision == "fp32":
        return
    encoders = [part for part in network.modules() if isinstance(part, PairEncoder)]
    backbones = network.backbones()
    if not encoders and not backbones:
        raise UserError(f"{precision} needs a Transformer pair model; this one runs in fp32 only")
    # `read_start` takes these apart, and applies them to one token a sentence.
    kept = {encoder.get_submodule(f"layers.{len(encoder.layers) - 1}.project") for encoder in encoders}
    parts = backbones or [network]
    if precision == "int8" and is_like_fast(network):
        # Its pair layer is so light that keeping its scores steady in int8 costs more than int8 saves.
        parts = list(encoders[0].layers[:-1])
    for part in parts:
        if precision == "bf16":
            for parameter in part.parameters():
                parameter.data = parameter.data.bfloat16()
            continue
        for parent in list(part.modules()):
            for name, child in list(parent.named_children()):
                if isinstance(child, nn.Linear if backbones else Linear) and child not in kept:
                    setattr(parent, name, Int8Linear(child))
