"""Asks a sentence embedding how alike two sentences are, which tells unrelated pairs from the rest."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional

from cer_plugin.nn.connective.witness import TextPair, Witness, mean_state
from cer_plugin.nn.connective.wording import as_sentence
from cer_plugin.nn.packing import Indices


class SimilarityWitness(Witness):
    auto_class = "AutoModel"

    @property
    def widths(self) -> dict[str, int]:
        return {"cosine": 1}

    def lengths(self, sentences: Sequence[str], first: Indices, second: Indices) -> Indices:
        lengths = np.array([len(self.ids_of(as_sentence(text))) + 2 for text in sentences])
        return np.maximum(lengths[first], lengths[second])

    def embed(self, sentences: Sequence[str]) -> Tensor:
        """Vectors of length one."""
        start, end = self.pieces.encode("").ids
        rows = [[start, *self.ids_of(as_sentence(text))[: self.window - 2], end] for text in sentences]
        vectors = self.empty_rows(len(rows), self.state_width)
        for places, inputs in self.batches(rows):
            vectors[places] = mean_state(self.model(**inputs).last_hidden_state, inputs["attention_mask"])
        return functional.normalize(vectors)

    def forward(self, pairs: Sequence[TextPair]) -> Tensor:
        places = {
            text: place for place, text in enumerate(dict.fromkeys(text for pair in pairs for text in pair))
        }
        vectors = self.embed(list(places))
        first, second = (vectors[[places[text] for text in side]] for side in zip(*pairs, strict=True))
        return (first * second).sum(1, keepdim=True)
