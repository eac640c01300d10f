"""Which neighbouring statements a model takes for a cause and its effect.

The limits were set on the tuning half of GUM. See docs/links.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cer_plugin.links.link import Link

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

Shares = Callable[[Sequence[tuple[str, str]]], list[list[float]]]
"""For each pair, how likely "so" and "because" are among the words that could join it."""

_LEAST_SHARE = 0.15
_LEAST_SCORE_AFTER_SHARES = 0.5
_LEAST_SCORE_ALONE = 0.7


def shares_of(scorer: "CausalScorer") -> Shares | None:
    """Only a connective model has a language model to ask."""
    from cer_plugin.nn.connective.network import ConnectiveNetwork  # These import torch.
    from cer_plugin.scoring.precision import running

    if not isinstance(network := scorer.network, ConnectiveNetwork):
        return None

    def shares(pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        with running(scorer.precision):
            return network.witnesses["language_model"].so_and_because(pairs).tolist()

    return shares


def as_worded(neighbours: Link, so: float, because: float) -> Link | None:
    """Most neighbours could be cause and effect. In few would the writer have put "so" or "because"."""
    if max(so, because) < _LEAST_SHARE:
        return None
    return neighbours if so >= because else _turned(neighbours)


def as_scored(link: Link, forwards: float, backwards: float, *, is_worded: bool) -> Link | None:
    if is_worded:
        return replace(link, score=forwards) if forwards >= _LEAST_SCORE_AFTER_SHARES else None
    if max(forwards, backwards) < _LEAST_SCORE_ALONE:
        return None
    return replace(link if forwards >= backwards else _turned(link), score=max(forwards, backwards))


def _turned(link: Link) -> Link:
    return replace(link, cause=link.effect, effect=link.cause)
