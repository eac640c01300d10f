"""Three witnesses and the head that weighs them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from cer_plugin.nn.connective.head import ConnectiveHead, Evidence
from cer_plugin.nn.connective.inference import InferenceWitness
from cer_plugin.nn.connective.masked_word import MaskedWordWitness
from cer_plugin.nn.connective.similarity import SimilarityWitness
from cer_plugin.nn.connective.stored_evidence import StoredEvidence
from cer_plugin.nn.connective.witness import TextPair, Witness
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pair_encoder import AttentionMaps
from cer_plugin.nn.tokenizer import faults_past

WITNESSES: dict[str, type[Witness]] = {
    "language_model": MaskedWordWitness,
    "nli_model": InferenceWitness,
    "similarity_model": SimilarityWitness,
}

Reader = Callable[[Sequence[TextPair]], Tensor]
"""A witness, or its stored evidence."""


class ConnectiveNetwork(PairNetwork):
    kind = "connective"

    def __init__(self, witnesses: Mapping[str, Witness]) -> None:
        super().__init__()
        self.witnesses: Any = nn.ModuleDict(witnesses)
        widths = {name: width for witness in witnesses.values() for name, width in witness.widths.items()}
        self.head = ConnectiveHead(widths)

    @classmethod
    def from_pretrained(cls, names: Mapping[str, str]) -> Self:
        """An untrained head on these Hugging Face models, one for each of `WITNESSES`."""
        return cls({role: witness.from_pretrained(names[role]) for role, witness in WITNESSES.items()})

    @classmethod
    def from_structure(cls, folder: Path) -> Self:
        return cls({role: witness.from_structure(folder / role) for role, witness in WITNESSES.items()})

    def save_structure(self, folder: Path) -> None:
        for role, witness in self.witnesses.items():
            witness.save_structure(folder / role)

    def to_archive_config(self) -> dict[str, Any]:
        return {"type": self.kind}

    def backbones(self) -> list[nn.Module]:
        return [witness.model for witness in self.witnesses.values()]

    def stored_readers(self, folder: Path | None = None) -> list[Reader]:
        return [StoredEvidence(witness, folder) for witness in self.witnesses.values()]

    def evidence(self, pairs: Sequence[TextPair], readers: Sequence[Reader] | None = None) -> Evidence:
        both_orders = [order for pair in pairs for order in (pair, pair[::-1])]
        witnesses = list(self.witnesses.values())
        blocks: dict[str, Tensor] = {}
        for witness, read in zip(witnesses, readers or witnesses, strict=True):
            rows = read(both_orders).unflatten(0, (-1, 2))
            blocks.update(zip(witness.widths, rows.split(list(witness.widths.values()), -1), strict=True))
        return blocks

    def pair_logits(
        self,
        sentences: Sequence[str],
        first: Indices,
        second: Indices,
        readers: Sequence[Reader] | None = None,
    ) -> Tensor:
        asked = [(sentences[left], sentences[right]) for left, right in zip(first, second, strict=True)]
        # A pair and its mirror are one computation.
        places = {pair: place for place, pair in enumerate(dict.fromkeys(map(_sorted, asked)))}
        evidence = self.evidence(list(places), readers)
        with torch.autocast(self.head.gains.device.type, enabled=False):
            logits = self.head(evidence)
        both = torch.cat([logits, logits[:, [1, 0, 2]]])
        return both[[places[_sorted(pair)] + len(places) * (pair[0] > pair[1]) for pair in asked]]

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        first, second = np.asarray(first), np.asarray(second)
        faults = (
            faults_past(witness.window, witness.lengths(sentences, first, second))
            for witness in self.witnesses.values()
        )
        return [next(filter(None, found), None) for found in zip(*faults, strict=True)]

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        return self.witnesses["nli_model"].attention_maps(sentence1, sentence2)


def _sorted(pair: TextPair) -> TextPair:
    return min(pair), max(pair)
