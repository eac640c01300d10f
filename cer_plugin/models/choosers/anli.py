"""The abductive choosers, which answer COPA and e-CARE too."""

from collections.abc import Mapping, Sequence
from typing import Any

from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from cer_plugin.models.choosers.multiple_choice import MultipleChoice
from cer_plugin.models.choosers.pair_choice import PairChoice, PairTemplate
from cer_plugin.nn.hugging_face_classifier import HuggingFaceClassifier
from cer_plugin.nn.packing import Indices
from cer_plugin.nn.pretrained.entailment import nli_labels

_CAUSE_THEN_EFFECT = [PairTemplate(["cause"], ["effect"])]


class Abductive(PairChoice):
    """Its `pairs` can name `obs1`, `hypothesis` and `obs2`. COPA and e-CARE give one pair: cause, effect."""

    default_predictor = "anli"
    first_label = 1

    @overrides
    def templates_for(self, choice: Mapping[str, str]) -> list[PairTemplate]:
        return _CAUSE_THEN_EFFECT if "cause" in choice else self.pairs


@Model.register("anli")
class Anli(MultipleChoice, Abductive):
    """Over any of this plugin's pair encoders."""


@Model.register("anli_hugging_face")
class AnliHuggingFace(Abductive):
    """Over Hugging Face's own classifier, for families that our encoders cannot load, such as ELECTRA."""

    def __init__(
        self,
        vocab: Vocabulary,
        pairs: list[PairTemplate],
        model_name: str,
        frozen_layers: int = 0,
        max_tokens: int = 128,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, pairs, **kwargs)
        self.classifier = self._stored(
            lambda: HuggingFaceClassifier.from_pretrained(model_name, max_tokens),
            lambda folder: HuggingFaceClassifier.load(folder, max_tokens),
        )
        self.classifier.freeze(frozen_layers)
        self.needs_training = nli_labels(self.classifier.model.config) is None

    @overrides
    def pair_scores(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return self.classifier([(sentences[i], sentences[j]) for i, j in zip(first, second, strict=True)])

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        return self.classifier.length_faults(sentences, first, second)
