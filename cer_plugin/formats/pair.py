"""The sentence pair, and the plain file format that holds one per row."""

import sys
from dataclasses import dataclass, field, replace
from typing import Any

from cer_plugin.formats.delimited import Layout
from cer_plugin.formats.row import Row
from cer_plugin.labels import EFFECT, LABELS, MIRROR, NO_RELATION

LAYOUT = Layout(("sentence1", "sentence2"))

_LABELS = {label: label for label in LABELS}
_FLAGS = {"true": True, "false": False, "1": True, "0": False}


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


def unlabelled_pair(row: Row) -> Pair:
    return Pair(row.text("sentence1"), row.text("sentence2"), id=row.id)


def pair_from_row(row: Row) -> Pair:
    """A file may have no labels at all, but a label that is there must be valid."""
    return Pair(
        row.text("sentence1"),
        row.text("sentence2"),
        label=None if row.get("label") is None else row.choice("label", _LABELS),
        id=row.id,
        document=_shared(row.optional_text("document")),
        source=_shared(row.optional_text("source")),
        marker=_shared(row.optional_text("marker")),
        reversed=row.get("reversed") is not None and row.choice("reversed", _FLAGS),
    )


def _shared(text: str | None) -> str | None:
    """One copy of a value that millions of rows repeat."""
    return text and sys.intern(text)
