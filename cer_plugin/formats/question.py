"""A multiple-choice question, in the one form that every choice model reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Question:
    choices: tuple[Mapping[str, str], ...]
    """For each choice, every text that bears on it, by name. Shared texts are repeated in each."""
    answer: int | None = None
    """An index into `choices`, whatever numbering the file used."""
    id: Any = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PosedQuestion(Question):
    """Remembers how its file put it, so that a prediction can answer in the same terms."""

    cells: Mapping[str, Any]
    first_label: int
