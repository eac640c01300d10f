"""Multiple choice over any pair encoder: each choice's sentence pairs are scored, and the scores compete."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cer_plugin.errors import UserError
from cer_plugin.models.backbones import BackboneSource, Pretrained
from cer_plugin.models.choice_model import ChoiceModel, Choices, require_texts
from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.models.source_archive import SourceArchive, encoder_choice, head_settings
from cer_plugin.nn.choice_head import ChoiceHead
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.head import RelationHead, cause_log_odds
from cer_plugin.nn.hugging_face_nli import load_entailment_head
from cer_plugin.nn.packing import Indices

logger = logging.getLogger(__name__)


class PairTemplate(FromParams):
    """The names of the texts that are joined into each side of a pair."""

    def __init__(self, first: list[str], second: list[str]) -> None:
        self.first, self.second = first, second

    def fill(self, choice: Mapping[str, str]) -> tuple[str, str]:
        return _joined([choice[name] for name in self.first]), _joined([choice[name] for name in self.second])


def _joined(texts: list[str]) -> str:
    return " ".join(_as_sentence(text) for text in texts if text)


def _as_sentence(text: str) -> str:
    """Without a full stop, two texts would run into one. Byte-level tokenizers see odd spaces as words."""
    text = " ".join(text.split())
    is_ended = text.rstrip("\"'”’)").endswith((".", "!", "?"))
    return text[:1].upper() + text[1:] + ("" if is_ended else ".")


@Model.register("multiple_choice")
class MultipleChoice(ChoiceModel):
    """A choice's score is the sum over its `pairs`. A task subclasses this to name its predictor.

    With `init_archive`, the backbone and its weights come from there, and so does `encoder` if it is null.
    With `nli_head`, a segment encoder on an NLI backbone starts by scoring entailment minus contradiction.
    With `keep_head`, a pair model in `init_archive` starts by scoring its own log odds of isCauseOf.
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
        super().__init__(vocab, **kwargs)
        if not pairs:
            raise UserError("the model's pairs must hold at least one {first, second}")
        self.pairs = pairs
        source = SourceArchive(init_archive) if init_archive and not self._restoring else None
        start = source or backbone
        if start is None and not self._restoring:
            raise UserError("the model needs a backbone or an init_archive")
        choice = encoder_choice(encoder, source, self._folder)
        self.encoder = choice.build(self._backbone(start or BackboneSource()))
        head = head_settings(source, self._folder) if keep_head else None
        self.head = None if head is None else RelationHead(self.encoder, **head)
        if head is None:
            self.scorer = ChoiceHead(self.encoder)
        if source:
            source.load_into(self, self._folder)
        elif nli_head and not self._restoring:
            self._start_from_nli_head(backbone)

    def _start_from_nli_head(self, backbone: BackboneSource | None) -> None:
        reads_as_trained = isinstance(self.encoder, CrossEncoder) and self.encoder.readout == "start"
        weights = None
        if reads_as_trained and isinstance(backbone, Pretrained):
            weights = load_entailment_head(backbone.model_name)
        if weights is None:
            logger.info("The scorer starts new: nli_head needs an NLI backbone, read as a segment encoder")
        else:
            self.scorer.load_state_dict(weights)
            logger.info("The scorer starts from the backbone's NLI classifier")

    def pair_scores(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        """(pairs,) for the ordered pairs (sentences[first[i]], sentences[second[i]])."""
        encoded = self.encoder.encode(self.encoder.tokenizer(sentences))
        if self.head is not None:
            return cause_log_odds(self.head(self.encoder, encoded, first, second))
        return self.scorer(self.encoder(encoded, first, second))

    def templates_for(self, choice: Mapping[str, str]) -> list[PairTemplate]:
        return self.pairs

    @overrides
    def choice_scores(self, questions: Sequence[Choices]) -> Tensor:
        numbers: dict[str, int] = {}  # A sentence that several choices share is encoded once.
        sides = [numbers.setdefault(text, len(numbers)) for row in questions for text in self._sides(row)]
        scores = self.pair_scores(list(numbers), np.array(sides[::2]), np.array(sides[1::2]))
        by_choice = scores.split([len(self.templates_for(choice)) for row in questions for choice in row])
        return pad_sequence(list(by_choice), batch_first=True).sum(1).view(len(questions), -1)

    @overrides
    def truncates(self, choices: Choices) -> bool:
        return any(self.encoder.tokenizer.truncates(self._sides(choices)))

    def _sides(self, choices: Choices) -> list[str]:
        pairs = self.templates_for(choices[0])
        require_texts("pairs", (name for pair in pairs for name in (*pair.first, *pair.second)), choices)
        return [side for choice in choices for pair in pairs for side in pair.fill(choice)]
