"""A control that reads no argument: it picks the warrant that holds a cue word."""

from collections.abc import Sequence
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor, nn

from cer_plugin.dataset_readers.question_field import spacy_words
from cer_plugin.errors import UserError
from cer_plugin.models.choosers.choice_model import ChoiceModel, Choices


@Model.register("arct_cue")
class ArctCue(ChoiceModel):
    """If both warrants hold one of `words`, or neither does, the answer is warrant 0.

    Training sets only how confident the rule is, never what it picks.
    """

    default_predictor = "arct"
    needs_training = False

    def __init__(self, vocab: Vocabulary, words: list[str], **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self._words = {word.lower() for word in words}
        if not words or any(len(spacy_words(word)) != 1 for word in words):
            raise UserError(f"the cue words must be single tokens, such as 'not' and \"n't\"; found {words}")
        self.log_confidence = nn.Parameter(torch.zeros(()))

    @overrides
    def choice_scores(self, questions: Sequence[Choices]) -> Tensor:
        cued = [[not self._words.isdisjoint(spacy_words(one["warrant"])) for one in row] for row in questions]
        return torch.tensor(cued, device=self.log_confidence.device) * self.log_confidence.exp()
