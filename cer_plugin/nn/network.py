"""What the scorer holds and an AllenNLP model wraps: text in, the three relations out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from torch import Tensor, nn

from cer_plugin.errors import UserError
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pair_encoder import AttentionMaps
from cer_plugin.records import LABELS

NOT_EXPORTABLE = "only AllenNLP can build this model, so it cannot be exported; use its archive as it is"


class PairNetwork(nn.Module):
    """Pairs are given as places in a list: pair i is (sentences[first[i]], sentences[second[i]])."""

    kind: ClassVar[str]
    """Names the class in a saved folder, and is the type of the AllenNLP model that wraps it."""
    archive_prefix: ClassVar[str] = "network."
    """What that model puts before the names of the network's weights."""
    makes_own_batches: ClassVar[bool] = True
    """Whether `pair_logits` should be given hundreds of pairs at a time, and not one batch."""
    trained_on_sample = False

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
        raise UserError("this model has no attention maps between the two sentences")

    def backbones(self) -> list[nn.Module]:
        """The Hugging Face models inside, which the scorer may convert to bf16 or int8."""
        return []

    def to_archive_config(self) -> dict[str, Any]:
        """The "model" section of an archive whose `cer` folder holds the files of `save_structure`."""
        raise UserError(NOT_EXPORTABLE)

    def save_structure(self, folder: Path) -> None:
        """Write the settings and tokenizers: everything but the weights."""
        raise UserError(NOT_EXPORTABLE)

    @classmethod
    def from_archive_config(cls, settings: dict[str, Any], folder: Path) -> Self | None:
        """As `from_structure`, given an archive's "model" section too. None if that needs AllenNLP."""
        return cls.from_structure(folder)

    @classmethod
    def from_structure(cls, folder: Path) -> Self:
        """A network whose weights are unset, and are to be given by `load_state_dict(..., assign=True)`."""
        raise NotImplementedError
