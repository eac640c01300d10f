"""Weighs the witnesses' evidence. These are the only weights of a connective model that are trained."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cer_plugin.nn.connective.masked_word import CONNECTIVES

Evidence = Mapping[str, Tensor]
"""Each block as (pairs, 2, width): the pair as given, and then swapped."""

KINDS = ("causal", "unrelated", "unlikely", "same_topic", "same_cause", "paraphrase")
"""A pair that is not causal may be too unlike or too alike, so one score could not tell them all from it."""

_DIRECTION_BLOCKS = ("connectives", "mask_state", "inner_mean")
_LINK_BLOCKS = ("connectives", "verdict", "start_state", "top_mean", "inner_mean")
_COSINE_BENDS = (-1.0, 0.1, 0.2, 0.35, 0.5, 0.7)
_SO, _BECAUSE = CONNECTIVES.index(" so"), CONNECTIVES.index(" because")
_UNTRAINED_TRUST = 0.25


class Features(NamedTuple):
    so_or_because: Tensor
    """(pairs,): the untrained language model's own answer, which changes sign with the order."""
    signed: Tensor
    """(pairs, width): it changes sign too."""
    shared: Tensor
    """(pairs, width): the same for both orders."""


class ConnectiveHead(nn.Module):
    """Direction reads only what differs between the two orders, and the link only what they share.

    So P(isCauseOf | A, B) is P(isEffectOf | B, A), whatever the weights are.
    """

    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__()
        self._signed_widths = [widths[name] for name in _DIRECTION_BLOCKS]
        self._shared_widths = [*(widths[name] for name in _LINK_BLOCKS), len(_COSINE_BENDS)]
        signed, shared = sum(self._signed_widths), sum(self._shared_widths)
        self.direction = nn.Parameter(torch.zeros(signed))
        self.trust = nn.Parameter(torch.tensor(_UNTRAINED_TRUST))
        self.kinds = nn.Parameter(torch.zeros(len(KINDS), shared))
        # Unequal, or kinds that are trained without their names would never part.
        self.kind_bias = nn.Parameter(torch.linspace(0, -2, len(KINDS)))
        self.kind_by_direction = nn.Parameter(torch.zeros(len(KINDS)))
        # Calibration: a factor for the direction's log odds, and a factor and a shift for the link's.
        self.gains = nn.Parameter(torch.tensor([1.0, 1.0, 0.0]))
        self.signed_scale: Tensor
        self.shared_centre: Tensor
        self.shared_scale: Tensor
        self.register_buffer("signed_scale", torch.zeros(signed))
        self.register_buffer("shared_centre", torch.zeros(shared))
        self.register_buffer("shared_scale", torch.zeros(shared))

    @property
    def has_scales(self) -> bool:
        return bool(self.shared_scale.any())

    @torch.no_grad()
    def set_scales(self, evidence: Evidence) -> None:
        """Gives each block the same length on this evidence, so that the wide ones do not drown the rest."""
        _, signed, shared = _raw_features(evidence)
        self.shared_centre.copy_(shared.mean(0))
        self.signed_scale.copy_(_scales(signed, self._signed_widths))
        self.shared_scale.copy_(_scales(shared - self.shared_centre, self._shared_widths))

    def squared_distance(self, start: Sequence[Tensor]) -> Tensor:
        """How far the weights have moved from `start`, an earlier copy of `parameters()`."""
        weights = zip(self.parameters(), start, strict=True)
        return torch.stack([(now - then.to(now.device)).square().sum() for now, then in weights]).sum()

    def features(self, evidence: Evidence) -> Features:
        answer, signed, shared = _raw_features(evidence)
        return Features(answer, signed * self.signed_scale, (shared - self.shared_centre) * self.shared_scale)

    def scores(self, features: Features) -> tuple[Tensor, Tensor]:
        """Before calibration: the log odds that the first is the cause, and a logit for each kind."""
        direction = self.trust * features.so_or_because + features.signed @ self.direction
        # A smooth absolute value. Where one order reads much better than the other, a link is likelier.
        clarity = torch.logaddexp(direction, -direction).detach().log1p()
        kinds = features.shared @ self.kinds.T + self.kind_bias + clarity[:, None] * self.kind_by_direction
        return direction, kinds

    def logits(self, direction: Tensor, kinds: Tensor) -> Tensor:
        """(pairs, labels), from `scores`."""
        direction = self.gains[0] * direction
        link = self.gains[1] * (kinds[:, 0] - kinds[:, 1:].logsumexp(1)) + self.gains[2]
        sides = (link + functional.logsigmoid(sign * direction) for sign in (1, -1))
        return torch.stack([*sides, torch.zeros_like(link)], 1)

    def forward(self, evidence: Evidence) -> Tensor:
        if self.training and not self.has_scales:
            self.set_scales(evidence)
        return self.logits(*self.scores(self.features(evidence)))


def _raw_features(evidence: Evidence) -> Features:
    signed = {name: evidence[name][:, 0] - evidence[name][:, 1] for name in _DIRECTION_BLOCKS}
    cosine = evidence["cosine"].mean(1)
    bent = (cosine - cosine.new_tensor(_COSINE_BENDS)).relu()
    return Features(
        signed["connectives"][:, _SO] - signed["connectives"][:, _BECAUSE],
        torch.cat(list(signed.values()), 1),
        torch.cat([*(evidence[name].mean(1) for name in _LINK_BLOCKS), bent], 1),
    )


def _scales(centred: Tensor, widths: list[int]) -> Tensor:
    # The floor is for a small first batch, in which a feature may hardly vary.
    spreads = centred.square().mean(0).sqrt().split(widths)
    return torch.cat(
        [1 / (block.clamp(min=0.2 * block.mean() + 1e-3) * len(block) ** 0.5) for block in spreads]
    )
