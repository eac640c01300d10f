"""aNLI by what a ready model knows about causes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.errors import InputError
from cer_plugin.models.choosers.anli import Abductive
from cer_plugin.models.choosers.pair_choice import PairTemplate
from cer_plugin.nn.connective.network import ConnectiveNetwork, Reader
from cer_plugin.nn.head import cause_log_odds
from cer_plugin.nn.packing import Indices
from cer_plugin.scoring.loading import load_network

_EVIDENCE_FOLDER = "evidence"


@Model.register("anli_connective")
class AnliConnective(Abductive):
    """A hypothesis scores the log odds, summed over its `pairs`, that the first side causes the second.

    `init_archive` is a connective model. Only its head learns, and `anchor` times the head's squared distance
    from its start is added to the loss. The backbones read each pair once: a run keeps their evidence in its
    own folder, so that it is still there after `--recover`.
    """

    needs_training = False

    def __init__(
        self,
        vocab: Vocabulary,
        pairs: list[PairTemplate],
        init_archive: str = "base",
        anchor: float = 0.003,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, pairs, **kwargs)
        self.network = self._stored(lambda: _load(init_archive), ConnectiveNetwork.from_structure).train()
        self.trained_on_sample |= self.network.trained_on_sample
        self._anchor = anchor
        self._start_weights = [weight.detach().clone() for weight in self.network.head.parameters()]
        self._evidence_folder = (
            self._folder / _EVIDENCE_FOLDER if self._folder and not self._restoring else None
        )
        self._readers: list[Reader] | None = None

    def keep_states_in(self, folder: Path) -> None:
        """Share the evidence with other runs and evaluations."""
        self._evidence_folder, self._readers = folder, None

    @overrides
    def pair_scores(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        if self._evidence_folder and self._readers is None:
            self._readers = self.network.stored_readers(self._evidence_folder)
        with torch.autocast(self.network.head.gains.device.type, enabled=False):  # Stored evidence is fp32.
            return cause_log_odds(self.network.pair_logits(sentences, first, second, self._readers))

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.network.length_faults(sentences, first, second)

    @overrides
    def get_regularization_penalty(self) -> Tensor | None:
        return self._anchor * self.network.head.squared_distance(self._start_weights)


def _load(source: str) -> ConnectiveNetwork:
    network = load_network(source)
    if not isinstance(network, ConnectiveNetwork):
        raise InputError(
            source, None, "is not a connective model; anli.jsonnet starts from other pair models"
        )
    return network
