"""Attention from sentences' start tokens to their partners, for sentences that are in many pairs."""

import numpy as np
import torch
from torch import Tensor

from cer_plugin.nn.layers import Layer
from cer_plugin.nn.packing import Spans

# A group is padded to the largest, so a sentence that is everyone's partner gets several.
_QUERIES_IN_A_GROUP = 8


def attend_from_starts(layer: Layer, projected: Tensor, own: Spans, partners: Spans) -> Tensor:
    """(tokens, 3 * width) -> (spans, width). Those with the same partner share one copy of its keys."""
    order = np.argsort(partners.starts, kind="stable")
    by_partner = partners.starts[order]
    place = np.arange(len(order)) - np.searchsorted(by_partner, by_partner)
    firsts = np.flatnonzero(place % _QUERIES_IN_A_GROUP == 0)
    queries = Spans.end_to_end(np.diff(firsts, append=len(order)), own.device)
    keys = partners[order[firsts]]
    rows = projected.index_select(0, torch.cat([own.tensor(own.starts[order]), keys.rows]))
    keys = Spans(len(order) + keys.lengths.cumsum() - keys.lengths, keys.lengths, own.device)
    return layer.attend(rows, queries, keys).index_select(0, own.tensor(np.argsort(order)))
