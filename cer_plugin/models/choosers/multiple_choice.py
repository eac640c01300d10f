"""Multiple choice over any pair encoder."""

import logging
from collections.abc import Sequence
from typing import Any

from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.models.backbones import BackboneSource, Pretrained
from cer_plugin.models.choosers.pair_choice import PairChoice, PairTemplate
from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.models.source_archive import encoder_choice
from cer_plugin.nn.choice_head import ChoiceHead
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.head import RelationHead, cause_log_odds
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pretrained.entailment import load_entailment_head

logger = logging.getLogger(__name__)


@Model.register("multiple_choice")
class MultipleChoice(PairChoice):
    """A task subclasses this to name its predictor.

    With `init_archive`, the backbone and its weights come from there, and so does `encoder` if it is null.
    With `nli_head`, a segment encoder on an NLI backbone starts by scoring entailment minus contradiction.
    With `keep_head`, a pair model in `init_archive` starts by scoring its own log odds of isCauseOf.
    A model without a pair encoder, such as a ready one, can only be taken in that way.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        pairs: list[PairTemplate],
        backbone: BackboneSource | None = None,
        encoder: EncoderChoice | None = None,
        init_archive: str | None = None,
        nli_head: bool = False,
        keep_head: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, pairs, **kwargs)
        start = self._start(init_archive)
        self.network = start.network if start and keep_head else None
        if self.network:
            self.needs_training = False
            return
        body = self._backbone(start or backbone)
        self.encoder = encoder_choice(encoder, start).build(body)
        head = start.record["head"] if start and keep_head else None
        self.head = None if head is None else RelationHead(self.encoder, **head)
        if head is None:
            self.scorer = ChoiceHead(self.encoder)
        if start:
            start.load_into(self)
            self.needs_training = bool(start.record.get("new"))
        elif nli_head and not self._restoring:
            self._start_from_nli_head(backbone)

    def _start_from_nli_head(self, backbone: BackboneSource | None) -> None:
        reads_as_trained = isinstance(self.encoder, CrossEncoder) and self.encoder.readout == "start"
        weights = None
        if reads_as_trained and isinstance(backbone, Pretrained):
            weights = load_entailment_head(backbone.model_name)
        if weights is None:
            logger.info(
                "The scorer starts new: nli_head needs a BERT, RoBERTa, MPNet or DeBERTa model for NLI, "
                "read as a segment encoder"
            )
        else:
            self.scorer.load_state_dict(weights)
            self.needs_training = False
            logger.info("The scorer starts from the backbone's NLI classifier")

    @overrides
    def pair_scores(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        if self.network:
            return cause_log_odds(self.network.pair_logits(sentences, first, second))
        encoded = self.encoder.encode(self.encoder.tokenizer(sentences))
        if self.head is not None:
            return cause_log_odds(self.head(self.encoder, encoded, first, second))
        return self.scorer(self.encoder(encoded, first, second))

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return (self.network or self.encoder).length_faults(sentences, first, second)
