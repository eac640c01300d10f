"""A parsed sentence, and what can be asked about a run of its words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from cer_plugin.links.clauses import FINITE
from cer_plugin.links.tagger import Word

SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
BE = {"is", "are", "was", "were", "be", "been", "being", "'s", "am", "'re"}
AUXILIARIES = BE | {"has", "have", "had", "having", "do", "does", "did", "'ve", "get", "gets", "got"}
STOPS = {";", ":", "—", "…", "...", "?", "!", "|"}
SUBORDINATORS = {"because", "although", "though", "whereas", "while", "whilst", "unless", "but", "when"}
RELATIVES = {"which", "that", "who"}

_ASIDES = ("in turn", "in part", "in fact", "at least", "of course", "in large part", "at times", "no doubt")
_LOOSE_ADVERB = re.compile(
    "not|n't|never|also|then|thus|thereby|therefore|hence|all|both|just|only|even|often|still|always|sometimes"
    "|perhaps|maybe|likely|probably|possibly|partly|partially|mainly|mostly|largely|primarily|entirely|solely"
    "|simply|presumably|apparently|allegedly|reportedly|ultimately|eventually|itself|actually"
    "|almost|certainly|wrongly"
)
_NEVER_LAST = {"and", "but", "or", "that", "which", "the", "a", "an", "even", "however", "though", "partly"}
_NEVER_FIRST = {"and", "but", "or", "so", "then", "also", "however", "yet", "thus", "therefore"}


class Tree:
    """A run of words is a `range` of their indexes."""

    def __init__(self, words: list[Word], offset: int) -> None:
        """`offset` is where the sentence begins in the text that `place` and `run_at` speak of."""
        self.words, self._offset = words, offset
        self._starts = [word.start + offset for word in words]
        self._children: list[list[int]] = [[] for _ in words]
        for index, word in enumerate(words):
            if word.head != index:
                self._children[word.head].append(index)

    def __len__(self) -> int:
        return len(self.words)

    def text(self, index: int) -> str:
        return self.words[index].text if 0 <= index < len(self.words) else ""

    def tag(self, index: int) -> str:
        return self.words[index].tag if 0 <= index < len(self.words) else ""

    def joined(self, start: int, stop: int) -> str:
        return " ".join(word.text for word in self.words[max(start, 0) : max(stop, 0)])

    def place(self, run: range) -> tuple[int, int]:
        return self._starts[run.start], self.words[run.stop - 1].end + self._offset

    def run_at(self, start: int, end: int) -> range:
        return range(max(bisect_right(self._starts, start) - 1, 0), bisect_left(self._starts, end))

    def children(self, index: int, *roles: str) -> list[int]:
        return [child for child in self._children[index] if self.words[child].role in roles]

    def ancestors(self, index: int) -> Iterator[int]:
        while (head := self.words[index].head) != index:
            yield (index := head)

    def is_verb(self, index: int) -> bool:
        return self.tag(index).startswith(("VB", "MD"))

    def has_finite_verb(self, run: range) -> bool:
        return any(self.tag(index) in FINITE or self.subject(index) is not None for index in run)

    def is_noun_phrase(self, run: range) -> bool:
        """Not "unclear", "still under investigation" or "fixed on Monday"."""
        after_modifiers = (at for at in run if not self.tag(at).startswith(("JJ", "VBN", "RB", "HYPH")))
        opening = next(after_modifiers, -1)
        allowed = ("NN", "DT", "PRP", "CD", "VBG", "$", "``") if opening == run.start else ("NN", "CD")
        return self.tag(opening).startswith(allowed) and self.text(opening) != "being"

    def starts_clause(self, index: int) -> bool:
        return (
            index < len(self)
            and (top := self.top_of_phrase_at(index)) > index
            and self.subject(top) is not None
        )

    def subject(self, verb: int) -> int | None:
        return next((child for child in self.children(verb, *SUBJECTS) if child < verb), None)

    def head_of(self, run: range) -> int:
        return next(
            index for index in run if self.words[index].head not in run or self.words[index].head == index
        )

    def before_adverbs(self, index: int) -> int:
        """Where the adverbs and asides that precede `index` begin: "[, in turn, also] caused"."""
        while True:
            end = index - (self.text(index - 1) == ",")
            aside = next((one for one in _ASIDES if self.joined(end - one.count(" ") - 1, end) == one), None)
            if aside or (end < index and self.tag(end - 1) == "RB" and self.text(end - 2) == ","):
                start = end - (aside or "").count(" ") - 1
                index = start - (end < index and self.text(start - 1) == ",")
            elif self._is_loose_adverb(index - 1):
                index -= 1
            else:
                return index

    def _is_loose_adverb(self, index: int) -> bool:
        """Not the end of a clause, as in "it went down", "it ran slowly" or "it failed again"."""
        text = self.text(index)
        return bool(_LOOSE_ADVERB.fullmatch(text)) or (
            self.tag(index) == "RB"
            and text.endswith("ly")
            and (self.words[index].head > index or self.text(index - 1) in AUXILIARIES | {","})
        )

    def before_auxiliaries(self, verb: int) -> int:
        """Where the verb group begins: "[may not have] caused"."""
        while True:
            start = self.before_adverbs(verb)
            if self.text(start - 1) not in AUXILIARIES and self.tag(start - 1) != "MD":
                return start
            verb = start - 1

    def segment_start(self, index: int) -> int:
        """Just after the last strong stop or open bracket before `index`."""
        depth = 0
        for at in range(index - 1, -1, -1):
            depth += (self.text(at) == ")") - (self.text(at) == "(")
            if depth < 0 or (not depth and self.text(at) in STOPS):
                return at + 1
        return 0

    def trimmed(self, start: int, stop: int) -> range:
        """Without punctuation, linking words or a bracketed aside at either end."""
        while start < stop and (self._is_mark(start, stop) or self.text(start) in _NEVER_FIRST):
            if self.text(start) == "so" and self.tag(start + 1) == "JJ":
                break
            start += 1
        while start < stop:
            if self.text(stop - 1) == ")" and (opening := self.segment_start(stop - 1)) > start + 1:
                stop = opening - 1
            elif self._is_mark(stop - 1, start) or (self.text(stop - 1) in _NEVER_LAST and stop > start + 1):
                stop -= 1
            else:
                break
        return range(start, stop)

    def _is_mark(self, index: int, other_end: int) -> bool:
        text = self.text(index)
        if text in ('"', "“", "”"):  # A quotation mark stays with its partner.
            inside = range(index + 1, other_end) if other_end > index else range(other_end, index)
            return sum(self.text(at) in ('"', "“", "”") for at in inside) % 2 == 0
        return not any(map(str.isalnum, text)) and text not in "%$£€#~"

    def top_of_phrase_at(self, index: int) -> int:
        """The highest word whose phrase begins at `index`, or else the verb whose subject does."""
        top = index
        for head in self.ancestors(index):
            if self.words[head].first < index or head < index:
                return head if head > index and self.words[top].role in SUBJECTS | {"aux", "auxpass"} else top
            top = head
        return top
