"""A pair's attention in both directions: the paper's Figure 3, and its section 6 test of asymmetry."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from matplotlib.figure import FigureBase
from numpy.typing import NDArray

from cer_plugin.errors import UserError
from cer_plugin.explain.drawing import printable
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.pair_encoder import AttentionMaps

_TOP_LAYERS = 2
_INCHES_PER_TOKEN = 0.22
_MOST_INCHES = 60  # Two whole windows of text would take gigabytes of pixels.


@dataclass(frozen=True)
class Asymmetry:
    """One value for each head of each pair."""

    t_scores: NDArray[np.float64]
    """The size of the paired t statistic between one map's cells and the other's, transposed."""
    correlations: NDArray[np.float64]


@torch.no_grad()
def attention_maps(network: PairNetwork, sentence1: str, sentence2: str) -> AttentionMaps:
    maps = network.attention_maps(sentence1, sentence2)
    if not maps.first_to_second:
        raise UserError("this model encodes each sentence alone, so neither attends to the other")
    return maps


def asymmetry(all_maps: Iterable[AttentionMaps]) -> Asymmetry:
    """Over every head of the top two layers. A head whose maps have no spread is left out."""
    t_scores, correlations = [], []
    for maps in all_maps:
        forward = torch.cat(maps.first_to_second[-_TOP_LAYERS:]).flatten(1).double()
        backward = torch.cat(maps.second_to_first[-_TOP_LAYERS:]).transpose(1, 2).flatten(1).double()
        gaps = forward - backward
        t_scores.append((gaps.mean(1) / gaps.std(1) * gaps.shape[1] ** 0.5).abs())
        forward, backward = (side - side.mean(1, keepdim=True) for side in (forward, backward))
        correlations.append((forward * backward).sum(1) / (forward.norm(dim=1) * backward.norm(dim=1)))
    columns = (torch.cat(values).numpy() for values in (t_scores, correlations))
    return Asymmetry(*(column[np.isfinite(column)] for column in columns))


def size_in_inches(maps: AttentionMaps) -> tuple[float, float]:
    width, height = (_INCHES_PER_TOKEN * len(tokens) for tokens in (maps.tokens2, maps.tokens1))
    return min(max(2 * width + 3, 7.5), _MOST_INCHES), min(max(height + 2, 3.5), _MOST_INCHES)


def draw_maps(canvas: FigureBase, maps: AttentionMaps, layer: int | None, head: int | None) -> None:
    """`layer` and `head` count from 1, and None is the mean. Both maps have sentence 1 down the side."""
    forward, backward = torch.stack(maps.first_to_second), torch.stack(maps.second_to_first).transpose(2, 3)
    both = torch.stack([forward, backward])  # (directions, layers, heads, tokens1, tokens2)
    for name, chosen in (("layer", layer), ("head", head)):
        if chosen is not None and not 1 <= chosen <= both.shape[1]:
            raise UserError(f"there is no {name} {chosen}; expected 1 to {both.shape[1]}")
        both = both.mean(1) if chosen is None else both[:, chosen - 1]
    panels = canvas.subplots(1, 2, sharey=True)
    titles = ("Sentence 1 attends to sentence 2\n(by row)", "Sentence 2 attends to sentence 1\n(by column)")
    for axes, weights, title in zip(panels, both.numpy(), titles, strict=True):
        image = axes.pcolormesh(weights, cmap="Blues", vmin=0, vmax=float(both.max()))
        axes.set_xticks(np.arange(len(maps.tokens2)) + 0.5, map(_legible, maps.tokens2), rotation=90)
        axes.set_yticks(np.arange(len(maps.tokens1)) + 0.5, map(_legible, maps.tokens1))
        axes.set_title(title, fontsize=10)
    panels[0].invert_yaxis()
    canvas.colorbar(image, ax=panels, label="Attention weight")


def _legible(token: str) -> str:
    """RoBERTa writes the space before a word as Ġ."""
    return printable(token.removeprefix("Ġ") or token)
