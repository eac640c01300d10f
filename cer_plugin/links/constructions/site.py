"""A marker in a parsed sentence, and the two sides that it may give."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cer_plugin.links.constructions.table import Construction, word_class
from cer_plugin.links.tree import Tree

ANAPHOR = re.compile(
    r"(?:(?:all|both|each|some|much|most|part) (?:of )?)?(?:this|that|it|these|those|which)(?: all| alone)?"
    r"(?: (?:\w+ly |all |has |had )*(?:happen(?:s|ed)|occur(?:s|red)|is|was)(?: \w+ly)?)?"
    r"|doing (?:so|this|that)",
    re.IGNORECASE,
)
"""A side that only points to an earlier statement."""


class Site(NamedTuple):
    tree: Tree
    construction: Construction
    marker: range
    floor: int
    """The end of the last marker that gave a link. No noun phrase reaches back past it."""

    def has_word(self, indexes: Iterable[int], lists: str) -> bool:
        return any(self.tree.text(index) in word_class(lists) for index in indexes)


class Sides(NamedTuple):
    first: range
    """The subject, what a noun names, or the clause that a preposition explains."""
    second: range | None
    """None if the sentence leaves it unsaid: "the root cause [of it] was a leak"."""
    verb: int | None
    """The verb whose mood is the link's."""
    follows_on: bool = False
    """Whether `first` is all that came before, as with "..., which led to"."""
    shares_subject: bool = False
    """As in "it failed and caused"."""
