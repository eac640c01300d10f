"""The one classifier behind every model of the CER paper."""

from collections.abc import Sequence
from typing import Any

from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.models.pair_model import PairModel
from cer_plugin.models.source_archive import encoder_choice
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.packing import Indices


@Model.register("pair_classifier")
class PairClassifier(PairModel):
    """With `consistent`, P(isCauseOf | A, B) equals P(isEffectOf | B, A) by construction.

    A `calibrated` model has its temperature fitted by the trainer, on the validation data.
    With `init_archive`, the backbone and the weights come from there, and so does `encoder` if it is null.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        backbone: BackboneSource | None = None,
        encoder: EncoderChoice | None = None,
        consistent: bool = False,
        similarity: float = 0.0,
        calibrated: bool = False,
        init_archive: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if consistent and self.one_way:
            raise UserError("one_way has no isEffectOf class, so it needs consistent: false")
        self.consistent = consistent
        start = self._start(init_archive)
        body = self._backbone(start or backbone)
        self.encoder = encoder_choice(encoder, start).build(body)
        self.head = RelationHead(
            self.encoder, consistent=consistent, similarity=similarity, calibrated=calibrated
        )
        if start:
            start.load_into(self)

    @property
    def network(self) -> ClassifierNetwork:
        """It shares this model's modules. As a child module, it would change the weights' names."""
        return ClassifierNetwork(self.encoder, self.head, self.seen_labels)

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return self.network.pair_logits(sentences, first, second)

    @overrides
    def temperature_to_fit(self) -> Tensor | None:
        return self.head.temperature if self.head.calibrated else None

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.network.length_faults(sentences, first, second)
