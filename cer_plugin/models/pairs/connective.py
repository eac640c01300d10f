"""The model behind the ready models: a small head on three frozen backbones."""

from collections.abc import Sequence
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.errors import InputError, UserError
from cer_plugin.models.pair_model import PairModel
from cer_plugin.nn.connective.network import WITNESSES, ConnectiveNetwork, Reader
from cer_plugin.nn.packing import Indices
from cer_plugin.scoring.loading import load_network


@Model.register("connective")
class ConnectiveModel(PairModel):
    """Starts from `init_archive`, such as "base", or else with a new head on the three named backbones.

    `anchor` times the head's squared distance from its start is added to the training loss. It keeps what
    the start knows about other domains.
    """

    consistent = True

    def __init__(
        self,
        vocab: Vocabulary,
        init_archive: str | None = None,
        language_model: str | None = None,
        nli_model: str | None = None,
        similarity_model: str | None = None,
        anchor: float = 0.003,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if self.one_way:
            raise UserError("a connective model always reads both orders, so it cannot be one_way")
        names = dict(zip(WITNESSES, (language_model, nli_model, similarity_model), strict=True))
        self.network = self._stored(
            lambda: _starting_network(init_archive, names), ConnectiveNetwork.from_structure
        )
        self.network.train()
        self.seen_labels[:] = True
        self.trained_on_sample |= self.network.trained_on_sample
        self._anchor = anchor
        self._start_weights = [weight.detach().clone() for weight in self.network.head.parameters()]
        self._readers: list[Reader] | None = None

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        if self.training and self._readers is None:
            self._readers = self.network.stored_readers()
        return self.network.pair_logits(sentences, first, second, self._readers)

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.network.length_faults(sentences, first, second)

    @overrides
    def get_regularization_penalty(self) -> torch.Tensor | None:
        return self._anchor * self.network.head.squared_distance(self._start_weights)


def _starting_network(init_archive: str | None, names: dict[str, str | None]) -> ConnectiveNetwork:
    given = {role: name for role, name in names.items() if name}
    if not init_archive:
        if missing := [role for role in names if role not in given]:
            raise UserError(f"the model needs an init_archive, or else {' and '.join(missing)}")
        return ConnectiveNetwork.from_pretrained(given)
    if given:
        raise UserError(f"{init_archive} has its own backbones, so {' and '.join(given)} cannot be set too")
    network = load_network(init_archive)
    if not isinstance(network, ConnectiveNetwork):
        raise InputError(init_archive, None, "is not a connective model, so this model cannot start from it")
    return network
