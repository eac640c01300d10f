"""From a pair's embedding to one score."""

import torch
from torch import Tensor, nn

from cer_plugin.nn.pair_encoder import PairEncoder


class ChoiceHead(nn.Module):
    """Shaped like the classifiers of BERT, RoBERTa and DeBERTa, so that it can start from one."""

    def __init__(self, encoder: PairEncoder) -> None:
        super().__init__()
        self.dropout = nn.Dropout(encoder.shape.dropout)
        self.hidden = nn.Linear(encoder.output_width, encoder.shape.width)
        self.activation = nn.GELU() if encoder.shape.block == "deberta" else nn.Tanh()
        self.output = nn.Linear(encoder.shape.width, 1, bias=False)  # A softmax would cancel a bias.

    def forward(self, embeddings: Tensor) -> Tensor:
        """(pairs, width) -> (pairs,). Always in fp32: in bf16, the scores of similar choices often tie."""
        with torch.autocast(embeddings.device.type, enabled=False):
            return self.output(self.activation(self.hidden(self.dropout(embeddings.float()))))[:, 0]
