"""Labels, pairs and questions. `isCauseOf(S1, S2)` means that S1 causes S2."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

CAUSE = "isCauseOf"
EFFECT = "isEffectOf"
NO_RELATION = "noRelation"

LABELS = (CAUSE, EFFECT, NO_RELATION)
"""The column order of every score array."""

MIRROR = {CAUSE: EFFECT, EFFECT: CAUSE, NO_RELATION: NO_RELATION}
"""The label of (S2, S1), given that of (S1, S2)."""

MIRROR_COLUMNS = [LABELS.index(MIRROR[label]) for label in LABELS]

NO_COLUMNS: Mapping[str, Any] = {}
"""Shared by every pair that has no other columns."""

_DASHES = str.maketrans("‐‒–−", "----")
_IGNORED = str.maketrans("", "", " .,;:!?'\"`()[]_-‘’“”„«»—")
# A sign, a leading point, and whatever stands between digits. The hyphen in "COVID-19" is no sign.
_NUMBER = re.compile(r"((?:(?<![\w-])-[$€£¥]?)?(?:(?<![\w.])\.)?\d+(?:(?:[ .,:-]+|e-)\d+)*)")
_DIGIT = re.compile(r"\d")


def sentence_key(text: str) -> str:
    """Equal for two sentences that differ only in case, spacing or punctuation outside numbers."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    text = " ".join(text.casefold().split())
    parts = _NUMBER.split(text) if _DIGIT.search(text) else [text]
    parts[::2] = [words.translate(_IGNORED) for words in parts[::2]]
    return "".join(parts)


@dataclass(frozen=True, slots=True)
class Pair:
    sentence1: str
    sentence2: str
    label: str | None = None
    id: Any = None
    document: str | None = None
    """What a split must keep together: a text, an event or a story."""
    source: str | None = None
    """The corpus. Negatives are drawn within one source."""
    marker: str | None = None
    reversed: bool = False
    """Whether the sentences are in the opposite order to the one they were written in."""
    distractor: str | None = field(default=None, compare=False)
    """A wrong alternative to the sentence that was written second."""
    columns: Mapping[str, Any] = field(default_factory=lambda: NO_COLUMNS, compare=False, repr=False)
    """The user's other columns, such as an id or a note, under the names that the file gives them."""
    line: int | None = field(default=None, compare=False, repr=False)
    """Where its file has it. Only pairs that are read to be scored keep this."""

    def mirrored(self) -> "Pair":
        return replace(
            self,
            sentence1=self.sentence2,
            sentence2=self.sentence1,
            label=None if self.label is None else MIRROR[self.label],
            reversed=not self.reversed,
        )

    @property
    def cause_and_effect(self) -> tuple[str, str]:
        if self.label == EFFECT:
            return self.sentence2, self.sentence1
        return self.sentence1, self.sentence2

    @property
    def rival(self) -> "Pair | None":
        """This pair with the distractor in place, under the label that it falsely claims."""
        if self.distractor is None or self.label in (None, NO_RELATION):
            return None
        if self.reversed:
            return replace(self, sentence1=self.distractor, distractor=None)
        return replace(self, sentence2=self.distractor, distractor=None)


@dataclass(frozen=True, slots=True)
class Question:
    """A multiple-choice question, in the one form that every choice model reads."""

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
