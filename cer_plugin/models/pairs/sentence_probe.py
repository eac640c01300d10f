"""A control that shows how much of a pair's direction one sentence's wording gives away."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.models.encoders import InferSent
from cer_plugin.models.pair_model import PairModel
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.packing import Indices


@Model.register("sentence_probe")
class SentenceProbe(PairModel):
    """`reads` is "sentence1" or "sentence2". The other sentence never reaches the network."""

    def __init__(
        self,
        vocab: Vocabulary,
        backbone: BackboneSource | None = None,
        reads: str = "sentence1",
        frozen_layers: int = 0,
        init_archive: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if reads not in ("sentence1", "sentence2"):
            raise UserError(f"the probe cannot read '{reads}'; expected sentence1 or sentence2")
        self._reads_first = reads == "sentence1"
        start = self._start(init_archive)
        self.encoder = InferSent(frozen_layers=frozen_layers).build(self._backbone(start or backbone))
        self.head = RelationHead(self.encoder)
        if start:
            start.load_into(self)

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        read, places = np.unique(first if self._reads_first else second, return_inverse=True)
        encoded = self.encoder.encode(self.encoder.tokenizer([sentences[index] for index in read]))
        return self.head(self.encoder, encoded, places, places)

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        read = first if self._reads_first else second
        return self.encoder.length_faults(sentences, read, read)
