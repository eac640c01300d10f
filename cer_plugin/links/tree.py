"""A parsed sentence, and where its phrases and clauses begin and end.

The parser often attaches a phrase to the wrong word, so a side is found by walking outwards from the marker,
and the tree only decides where to stop.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from cer_plugin.formats.inflection import finite_tag
from cer_plugin.links.clauses import FINITE
from cer_plugin.links.sentences import SPEECH_VERBS
from cer_plugin.links.tagger import Word

SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
BE = {"is", "are", "was", "were", "be", "been", "being", "'s", "am", "'re"}
AUXILIARIES = BE | {"has", "have", "had", "having", "do", "does", "did", "'ve", "get", "gets", "got"}
STOPS = {";", ":", "—", "…", "...", "?", "!", "|"}
RELATIVES = {"which", "that", "who"}

_OPENS_ANOTHER_CLAUSE = {
    "because",
    "although",
    "though",
    "whereas",
    "while",
    "whilst",
    "unless",
    "but",
    "when",
}
_MAY_OPEN_A_CLAUSE = {"as", "after", "before", "since", "so", "until", "if", "once"}
_REPORTING = re.compile(
    rf"{SPEECH_VERBS}|say|told|reported|found|show(?:s|ed)?|noted|confirmed|reali[sz]ed|indicated?s?|revealed|discovered|suggests?|noticed?"
)
_ASIDES = ("in turn", "in part", "in fact", "at least", "of course", "in large part", "at times", "no doubt")
_LOOSE_ADVERB = re.compile(
    "not|n't|never|also|then|thus|thereby|therefore|hence|all|both|just|only|even|often|still|always|sometimes"
    "|perhaps|maybe|likely|probably|possibly|partly|partially|mainly|mostly|largely|primarily|entirely|solely"
    "|simply|presumably|apparently|allegedly|reportedly|ultimately|eventually|itself|actually|almost|certainly|wrongly"
)
_NEVER_FIRST = {"and", "but", "or", "so", "then", "also", "however", "yet", "thus", "therefore"}
_NEVER_LAST = {
    "and",
    "but",
    "or",
    "that",
    "which",
    "the",
    "a",
    "an",
    "even",
    "however",
    "though",
    "partly",
    "mainly",
    "largely",
}
_LONGEST_SHARED_SUBJECT = 16
_LONGEST_LIST = 20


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
            and (top := self._top_of_phrase_at(index)) > index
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

    def phrase_after(self, start: int, marker: int, *, is_clause: bool = False) -> range:
        """What `marker` governs, from `start` to the end of that phrase or clause."""
        enclosing = {index for index in self.ancestors(marker) if index > start and self.is_verb(index)}
        index, awaits_verb = start, is_clause
        while index < len(self):
            text, word = self.text(index), self.words[index]
            if text == "(":
                index = next((at for at in range(index, len(self)) if self.text(at) == ")"), len(self))
            elif text in STOPS or text == ")":
                break
            elif awaits_verb:
                awaits_verb = not self.has_finite_verb(range(index, index + 1))
                enclosing -= {index, word.head} if not awaits_verb else set()
            elif index > start and self._ends_phrase(index, start, enclosing):
                break
            index += 1
        return self.trimmed(start, min(index, len(self)))

    def _ends_phrase(self, index: int, start: int, enclosing: set[int]) -> bool:
        word = self.words[index]
        if word.text == ",":
            return not self._continues_list(index, start)
        if word.text in ("when", "while") and self._awaits_a_time(start, index):
            return False
        if word.text == "but" and self.joined(start, start + 2) == "not only":
            return False
        if word.text in _OPENS_ANOTHER_CLAUSE or self.joined(index, index + 2) in ("rather than", "and not"):
            return True
        if word.text in _MAY_OPEN_A_CLAUSE and word.role in ("mark", "cc"):
            return True
        if word.tag == "CC":
            return self._joins_clauses(index, start)
        if word.tag in FINITE and word.text in AUXILIARIES and self._is_bare_noun_phrase(start, index):
            return True  # In "the bug that caused [the crash] is fixed".
        for verb in enclosing:
            subject = self.subject(verb)
            if subject is not None and index == self.words[subject].first:
                return True
            if self.has_finite_verb(range(verb, verb + 1)) and index == self.before_auxiliaries(verb):
                return True
        return False

    def _awaits_a_time(self, start: int, stop: int) -> bool:
        """As in "a bug that shows [when it is cold]"."""
        return self.text(stop - 1) == "only" or any(
            self.tag(at) == "WDT" for at in range(max(start, stop - 4), stop)
        )

    def _is_bare_noun_phrase(self, start: int, stop: int) -> bool:
        """Whether the words follow a verb, and nothing in them could open a clause."""
        opens_clause = any(
            self.tag(at).startswith(("W", "PRP", "VB", "MD"))
            and self.tag(at) != "PRP$"
            or self.text(at) == "that"
            for at in range(start, stop)
        )
        joint = next((at for at in range(start - 2, 0, -1) if self.text(at) == "but"), 0)
        is_relative = any(self.words[at].role == "relcl" for at in (stop, self.words[stop].head))
        is_inside_subject = (
            not self.has_finite_verb(range(joint, self.before_auxiliaries(start - 1)))
            and self.text(start - 1) != ":"
        )
        return is_inside_subject and not opens_clause and not is_relative

    def _continues_list(self, comma: int, start: int) -> bool:
        if self.tag(comma - 1) in ("JJ", "CD") and self.tag(comma + 1) in ("JJ", "CD"):
            return True
        following = comma + 1 + (self.tag(comma + 1) == "CC")
        if (
            following >= len(self)
            or self.text(comma + 1) == "but"
            or self.tag(following) in ("WDT", "IN", "RB")
        ):
            return False
        top = self._top_of_phrase_at(following)
        item = self.words[top]
        if (
            item.role not in ("conj", "appos")
            or not start <= item.head < comma
            or self.has_finite_verb(range(top, top + 1))
        ):
            return False
        has_partner = item.role == "conj" or self.children(top, "conj")
        return bool(has_partner) and any(self.tag(at) == "CC" for at in range(comma, comma + _LONGEST_LIST))

    def _top_of_phrase_at(self, index: int) -> int:
        """The highest word whose phrase begins at `index`, or else the verb whose subject does."""
        top = index
        for head in self.ancestors(index):
            if self.words[head].first < index or head < index:
                return head if head > index and self.words[top].role in SUBJECTS | {"aux", "auxpass"} else top
            top = head
        return top

    def _joins_clauses(self, conjunction: int, start: int) -> bool:
        following = conjunction + 1
        while self.tag(following) == "RB":
            following += 1
        if following >= len(self) or self.text(following) in ("so", "because", "thus", "therefore", "hence"):
            return True
        top = self._top_of_phrase_at(following)
        is_inside = start <= self.words[top].head < conjunction
        if self.is_verb(top) and self.subject(top) is not None:
            return True
        if self.tag(following) in FINITE:
            return not (is_inside and self.has_finite_verb(range(start, conjunction)))
        return self.is_verb(top) and not is_inside

    def noun_phrase_before(self, stop: int, floor: int) -> range:
        """The longest noun phrase that ends at `stop` and begins at `floor` or later."""
        run = self.trimmed(max(floor, self.segment_start(stop)), stop)
        if not run:
            return run
        top = run.stop - 1
        for head in self.ancestors(top):
            if head not in run or (
                self.is_verb(head) and self.words[head].role not in ("acl", "relcl", "pcomp")
            ):
                break
            if self.tag(head).startswith(("NN", "CD", "DT")):
                top = head
        start = max(self.words[top].first, run.start)
        if not any(map(self.is_verb, run)) and all(self.text(at) != "," for at in run):
            start = run.start
        return self.trimmed(start, run.stop)

    def subject_before(self, stop: int, verb: int) -> range:
        """The subject of `verb`, whose verb group begins at `stop`."""
        floor = self.segment_start(stop - (self.text(stop - 1) == "—"))
        heads = (self.subject(one) for one in (verb, *range(stop, verb)))
        head = next((one for one in heads if one is not None and floor <= one < stop), None)
        if head is None:
            commas = [
                at + 1 for at in range(floor, stop - 1) if self.text(at) in (",", "that", "but", "because")
            ]
            return self.trimmed(commas[-1] if commas else floor, stop)
        if self.text(stop - 1) == ",":
            stop = next(at for at in range(head, stop) if self.text(at) == ",")
        start = max(self.words[head].first, floor)
        if all(
            self.tag(at).startswith(("NN", "DT", "JJ", "VBG", "VBN", "VBD")) for at in range(floor, start)
        ):
            is_cut_short = start - floor < 4 and self.tag(start) not in ("DT", "PRP$", "PRP")
            start = floor if is_cut_short and not _REPORTING.search(self.joined(floor, start)) else start
        return self.trimmed(
            start + (self.text(start) == "that" and start < head and self.tag(start) == "IN"), stop
        )

    def verb_before(self, stop: int, marker: int) -> int | None:
        """The verb of the clause that ends at `stop`, and to which `marker` belongs."""
        floor = self.segment_start(stop)
        for index in (marker, stop - 1):
            for verb in (index, *self.ancestors(index)):
                if floor <= verb < stop and self._heads_clause(verb):
                    return self._innermost(verb, stop)
        return next((at for at in range(stop - 1, floor - 1, -1) if self.tag(at) in FINITE), None)

    def _heads_clause(self, index: int) -> bool:
        word = self.words[index]
        return self.is_verb(index) and (
            self.subject(index) is not None or word.role in ("ROOT", "conj", "relcl")
        )

    def _innermost(self, verb: int, stop: int) -> int:
        """In "she said that it broke" and in "it rained and we left", the last clause."""
        roles = ("conj", "ccomp") if _REPORTING.fullmatch(self.text(verb)) else ("conj",)
        later = [one for one in self.children(verb, *roles) if verb < one < stop and self.is_verb(one)]
        return self._innermost(later[-1], stop) if later else verb

    def clause_before(self, stop: int, marker: int) -> range:
        """The clause that ends at `stop`, from its subject on. It is empty if there is no verb."""
        stop = self.trimmed(0, stop).stop
        verb = self.verb_before(stop, marker) if stop else None
        if verb is None:
            return range(0)
        floor, owner = self.segment_start(verb), verb
        while self.subject(owner) is None and self.words[owner].role == "conj":
            owner = self.words[owner].head
        subject = self.subject(owner)
        if verb - owner > _LONGEST_SHARED_SUBJECT:
            start = self.before_auxiliaries(verb)
        elif self.words[owner].role == "relcl" and (subject is None or self.text(subject) in RELATIVES):
            start = self.words[self.words[owner].head].first
        else:
            start = self.words[owner if subject is None else subject].first
        start = max(start, floor)
        if self.text(start) in _OPENS_ANOTHER_CLAUSE and all(
            self.text(at) != "," for at in range(start, stop)
        ):
            start += 1
        return self.trimmed(start, stop)

    def clause_after(self, start: int) -> range:
        """The main clause that follows an opening phrase, without any "he said" around it."""
        follows_comma = self.text(start) == ","
        if self.tag(start + follows_comma) == "CC":
            return range(0)
        start = self.trimmed(start, len(self)).start
        verbs = (
            at for at in range(start, len(self)) if self._heads_clause(at) and self.words[at].role != "relcl"
        )
        verb = min(verbs, key=lambda at: self.words[at].role == "advcl", default=None)
        if self.tag(start) == "IN" and not follows_comma:
            return range(0)
        if verb is None:  # The tagger may have seen only nouns in "the factory cut output".
            is_likely = follows_comma and any(finite_tag(word.text) for word in self.words[start + 1 :])
            return self.phrase_after(start, start) if is_likely else range(0)
        return self.trimmed(start, self.phrase_after(verb, verb).stop)
