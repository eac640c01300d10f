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
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.packing import Indices


@Model.register("pair_classifier")
class PairClassifier(PairModel):
    """With `consistent`, P(isCauseOf | A, B) equals P(isEffectOf | B, A) by construction.

    A `calibrated` model has its temperature fitted by the trainer, on the validation data.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        backbone: BackboneSource,
        encoder: EncoderChoice,
        consistent: bool = False,
        similarity: float = 0.0,
        calibrated: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if consistent and self.one_way:
            raise UserError("one_way has no isEffectOf class, so it needs consistent: false")
        self.consistent = consistent
        self.encoder = encoder.build(self._backbone(backbone))
        self.head = RelationHead(
            self.encoder, consistent=consistent, similarity=similarity, calibrated=calibrated
        )

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return self.head(self.encoder, self.encoder.encode(self.encoder.tokenizer(sentences)), first, second)

    @overrides
    def temperature_to_fit(self) -> Tensor | None:
        return self.head.temperature if self.head.calibrated else None

    @overrides
    def truncates(self, sentences: Sequence[str]) -> list[bool]:
        return self.encoder.tokenizer.truncates(sentences)
