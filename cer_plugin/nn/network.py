"""What the scorer holds and an AllenNLP model wraps: text in, the three relations out."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from torch import Tensor, nn

from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pair_encoder import AttentionMaps
from cer_plugin.records import LABELS


class PairNetwork(nn.Module):
    """Pairs are given as places in a list: pair i is (sentences[first[i]], sentences[second[i]])."""

    kind: ClassVar[str]
    """Names the class in a saved folder."""

    @property
    def trained_labels(self) -> tuple[str, ...]:
        return LABELS

    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        """(pairs, labels). A pair past the window is cut to fit, so callers ask `length_faults` first."""
        raise NotImplementedError

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.float().softmax(-1)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        """For each pair, None if it is read whole, or words such as "has 700 tokens, and ... at most 512"."""
        raise NotImplementedError

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        raise NotImplementedError

    def save_structure(self, folder: Path) -> None:
        """Write the settings and tokenizers: everything but the weights."""
        raise NotImplementedError

    @classmethod
    def from_structure(cls, folder: Path) -> Self:
        """A network whose weights are unset, and are to be given by `load_state_dict(..., assign=True)`."""
        raise NotImplementedError
