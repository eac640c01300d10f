"""Choosing by sentence pairs: each choice's pairs are scored, and the sums compete."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cer_plugin.errors import UserError
from cer_plugin.models.choosers.choice_model import ChoiceModel, Choices, require_texts
from cer_plugin.nn.packing import Indices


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


class PairChoice(ChoiceModel):
    def __init__(self, vocab: Vocabulary, pairs: list[PairTemplate], **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        if not pairs:
            raise UserError("the model's pairs must hold at least one {first, second}")
        self.pairs = pairs

    def pair_scores(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        """(pairs,) for the ordered pairs (sentences[first[i]], sentences[second[i]])."""
        raise NotImplementedError

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        raise NotImplementedError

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
    def length_fault(self, choices: Choices) -> str | None:
        sides = self._sides(choices)
        first = np.arange(0, len(sides), 2)
        return next(filter(None, self.length_faults(sides, first, first + 1)), None)

    def _sides(self, choices: Choices) -> list[str]:
        pairs = self.templates_for(choices[0])
        require_texts("pairs", (name for pair in pairs for name in (*pair.first, *pair.second)), choices)
        return [side for choice in choices for pair in pairs for side in pair.fill(choice)]
