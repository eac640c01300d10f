"""Carries a multiple-choice question to the model as text. The model owns the tokenizer."""

from functools import cache, lru_cache
from typing import Any

import spacy
from overrides import overrides

from cer_plugin.dataset_readers.pair_field import WORD_NAMESPACE
from cer_plugin.dataset_readers.untokenised_field import UntokenisedField
from cer_plugin.files.text import PathLike
from cer_plugin.records import Question


@cache
def _english() -> Any:
    return spacy.blank("en").tokenizer  # Rules only, so there is no model to download.


@lru_cache(maxsize=2**14)
def spacy_words(text: str) -> tuple[str, ...]:
    return tuple(token.lower_ for token in _english()(text) if not token.is_space)


class QuestionField(UntokenisedField):
    """`path` is set for a row that is read to be learnt or scored, and so must have an answer."""

    __slots__ = ("path", "question")

    def __init__(self, question: Question, path: PathLike | None = None) -> None:
        self.question = question
        self.path = path

    def _texts(self) -> list[str]:
        return list(dict.fromkeys(text for choice in self.question.choices for text in choice.values()))

    @overrides
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for text in self._texts():
            for word in spacy_words(text):
                counter[WORD_NAMESPACE][word] += 1

    @overrides
    def to_json(self) -> dict[str, Any]:
        question = self.question
        cells = {"id": question.id, "choices": list(map(dict, question.choices)), "answer": question.answer}
        return {name: value for name, value in cells.items() if value is not None}

    def __len__(self) -> int:
        """For bucket samplers."""
        return sum(len(text.split()) for text in self._texts())
