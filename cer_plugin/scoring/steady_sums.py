"""Keeps an int8 score from depending on its batch by way of the sums that stay in floating point.

In fp32, the last bit of attention depends on the batch's shape. That is enough to move a number to the
next int8 level, and each further layer multiplies the difference, up to 0.02 of a probability.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from cer_plugin.nn.packing import Packed, Spans
from cer_plugin.nn.siamese import SiameseEncoder


class WideSums(TorchFunctionMode):
    """Does those sums in fp64, in any network, and rounds the results to fp32."""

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


def encode_steadily(encoder: SiameseEncoder, sentences: Sequence[Sequence[int]]) -> Packed:
    """As `encoder.encode`, for sentences sorted by length, and quicker than with `WideSums`.

    Attention takes one length at a time, so a sentence always meets the same arithmetic.
    """
    if not encoder.pair_layers:  # Its read-out multiplies across sentences.
        with WideSums():
            return encoder.encode(sentences)
    ids = Packed.of_ids(sentences, encoder.device)
    runs = [Spans.end_to_end(list(run), encoder.device) for _, run in itertools.groupby(map(len, sentences))]
    hidden, sizes = encoder.embeddings(ids.values, ids.spans), [int(run.lengths.sum()) for run in runs]
    for layer in encoder._stack(stop=encoder.single_layers):
        parts = layer.project(hidden).split(sizes)
        hidden = layer.update(torch.cat(list(map(layer.attend, parts, runs, runs))), hidden)
    return Packed(hidden, ids.spans)
