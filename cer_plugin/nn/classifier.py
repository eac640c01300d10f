"""The network of the pair classifier: a pair encoder and the relation head."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.files.archive_manifest import INITIALISATION
from cer_plugin.files.outputs import open_atomic
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.encoder_types import ENCODER_TYPES, as_settings, build_encoder
from cer_plugin.nn.head import HEAD_SETTINGS, RelationHead
from cer_plugin.nn.network import NOT_EXPORTABLE, PairNetwork
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pair_encoder import AttentionMaps, PairEncoder
from cer_plugin.records import LABELS, MIRROR_COLUMNS

_SETTINGS_FILE = "classifier.json"
# The network ignores these, but `allennlp evaluate` needs them in an exported archive.
_EVALUATION_SETTINGS = ("one_way", "seed", "training_pairs", "evaluation_pairs")


def known_labels(seen: Tensor, *, consistent: bool) -> Tensor:
    """The classes that a model may answer, given those that it saw. Before any training, that is all."""
    return seen | (seen[MIRROR_COLUMNS] if consistent else False) | ~seen.any()


class ClassifierNetwork(PairNetwork):
    """`seen_labels` marks the classes that training showed. Any other gets a probability of exactly 0."""

    kind = "pair_classifier"
    archive_prefix = ""

    def __init__(self, encoder: PairEncoder, head: RelationHead, seen_labels: Tensor) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head
        self.seen_labels: Tensor
        self.register_buffer("seen_labels", seen_labels)
        self._structure: tuple[Backbone, dict[str, Any]] | None = None

    @classmethod
    def from_settings(cls, backbone: Backbone, settings: dict[str, Any]) -> Self:
        """A network whose weights are unset. `settings` is the "model" section of a config."""
        encoder = build_encoder(backbone, **as_settings(settings["encoder"]))
        with torch.device("meta"):  # Drawing its weights would move the user's random generator.
            head = RelationHead(encoder, **{key: settings[key] for key in HEAD_SETTINGS if key in settings})
        network = cls(encoder, head, torch.zeros(len(LABELS), dtype=torch.bool))
        kept = ("encoder", *HEAD_SETTINGS, *_EVALUATION_SETTINGS)
        network._structure = backbone.without_weights(), {k: settings[k] for k in kept if k in settings}
        return network

    @property
    def trained_labels(self) -> tuple[str, ...]:
        return tuple(label for label, known in zip(LABELS, self._known().tolist(), strict=True) if known)

    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return self.head(self.encoder, self.encoder.encode(self.encoder.tokenizer(sentences)), first, second)

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.float().masked_fill(~self._known(), -torch.inf).softmax(-1)

    def _known(self) -> Tensor:
        return known_labels(self.seen_labels, consistent=self.head.consistent)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.encoder.length_faults(sentences, first, second)

    def attention_maps(self, sentence1: str, sentence2: str) -> AttentionMaps:
        return self.encoder.attention_maps(sentence1, sentence2)

    @property
    def structure(self) -> tuple[Backbone, dict[str, Any]]:
        """What `from_settings` made this network from."""
        if self._structure is None:
            raise UserError(NOT_EXPORTABLE)
        return self._structure

    def to_archive_config(self) -> dict[str, Any]:
        return {"type": self.kind, **self.structure[1]}

    def save_structure(self, folder: Path) -> None:
        backbone, settings = self.structure
        backbone.save_structure(folder)
        with open_atomic(folder / _SETTINGS_FILE) as file:
            json.dump(settings, file, indent=2)

    @classmethod
    def from_structure(cls, folder: Path) -> Self:
        settings = json.loads((folder / _SETTINGS_FILE).read_text(encoding="utf-8"))
        return cls.from_settings(Backbone.load(folder), settings)

    @classmethod
    def from_archive_config(cls, settings: dict[str, Any], folder: Path) -> Self | None:
        if settings.get("encoder") is None:  # It came with the archive that training started from.
            started = json.loads((folder / INITIALISATION).read_text(encoding="utf-8"))
            settings = {**settings, "encoder": started["encoder"]}
        if as_settings(settings["encoder"]).get("type", "mutual") not in ENCODER_TYPES:
            return None
        return cls.from_settings(Backbone.load(folder), settings)
