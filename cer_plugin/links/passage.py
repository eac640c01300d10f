"""A piece of prose as sentences, which are parsed only when they are needed."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.mapped_text import HOLE, MappedText
from cer_plugin.links import clauses
from cer_plugin.links.link import Kind, Link, Span
from cer_plugin.links.phrase_starts import clause_before
from cer_plugin.links.sentences import sentence_starts
from cer_plugin.links.tagger import parse
from cer_plugin.links.tree import Tree

Place = tuple[int, int]
"""A start and an end in `Passage.text`."""

_LONGEST_SENTENCE = 1500
_LONGEST_WHOLE_STATEMENT = 16
_PICTOGRAMS = re.compile(
    " ?(?:[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f][\ufe0f\u200d]* ?)+"
)
_TOKEN_WITH_SIGNS = re.compile(
    rf"""(?<![^\s("“‘'—]) (?![\s—("“‘'])
         (?=[^\s—]{{0,60}}? (?:[_=/\\<>{{}}|*@{HOLE}] | \w\(\) | [a-z]{{2}}[.:]{{1,2}}[a-zA-Z]{{2}}))
         [^\s—]+""",
    re.VERBOSE,
)
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]+")
_CLOSING_MARKS = ".,;:!?\"”’')"
_ORDINARY = re.compile(r"[A-Za-z]+/[A-Za-z]+|[\d/.]+|[|<>=*/]")
_LABEL = re.compile(r"(?:[\w ./-]{1,30}: +|\(?\d[\d:./ -]*(?:[AaPp][Mm])? ?[A-Z]{0,4}\)?[—:] *)")


@dataclass(frozen=True, slots=True)
class PassageLink:
    """A link whose parts are places in a `Passage`."""

    cause: Place
    effect: Place
    kind: Kind
    marker: Place | None = None
    is_loose: bool = False
    """Whether its marker is mostly not causal, as "after" is. No chain runs through such a link."""


def overlap(first: Place, second: Place) -> bool:
    return first[0] < second[1] and second[0] < first[1]


class Passage:
    def __init__(self, prose: MappedText) -> None:
        """`prose` is from `Document.prose()`."""
        prose = prose.sub(_PICTOGRAMS, _gap_for_pictograms).sub(_NOT_TEXT)
        self.mapped = prose.edited(_code_as_names(prose.text))
        self.text = self.mapped.text
        self.sentences = list(_sentences(self.text))
        self._starts = [start for start, _ in self.sentences]
        self._trees: dict[int, Tree] = {}

    def in_document(self, link: PassageLink, document: Document) -> Link:
        cause, effect = (
            Span(document.text[start - document.start : end - document.start], start, end)
            for start, end in (self.mapped.source_span(*link.cause), self.mapped.source_span(*link.effect))
        )
        marker = self.text[slice(*link.marker)].lower().rstrip(",") if link.marker else None
        return Link(cause, effect, link.kind, marker)

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def sentence(self, number: int) -> str:
        return self.text[slice(*self.sentences[number])]

    def opens_paragraph(self, number: int) -> bool:
        return number == 0 or self.text[self._starts[number] - 1] == "\n"

    def parse(self, numbers: Iterable[int]) -> None:
        """Parse these sentences together, which is much faster than one at a time."""
        missing = [number for number in numbers if number not in self._trees]
        if missing:
            for number, words in zip(missing, parse(map(self.sentence, missing)), strict=True):
                self._trees[number] = Tree(words, self._starts[number])

    def tree(self, number: int) -> Tree:
        self.parse([number])
        return self._trees[number]

    def statement(self, number: int, *, is_whole: bool = False) -> Place | None:
        """What a sentence states, without its label or time. None for a heading or a question.

        A long one is cut down to its last main clause, unless it is wanted whole.
        """
        sentence, tree = self.sentence(number), self.tree(number)
        start, end = self.sentences[number]
        label = _LABEL.match(sentence)
        run = tree.run_at(start + (label.end() if label and label.end() < len(sentence) else 0), end)
        run = tree.trimmed(run.start, run.stop)
        while len(run) > 2 and tree.tag(run.start) == "RB" and tree.text(run.start + 1) == ",":
            run = run[2:]
        ending = sentence.rstrip("\"”’') ")[-1:]
        if len(run) < 2 or ending == "?":
            return None
        if ending not in ".!:":
            has_verb = (
                clauses.main_verb(clauses.with_missed_verb(tree.words[run.start : run.stop])) is not None
            )
            if not has_verb or sentence.istitle() or tree.tag(run.start).startswith("W"):
                return None
        if len(run) > _LONGEST_WHOLE_STATEMENT and not is_whole:
            root = tree.head_of(range(len(tree)))
            run = (clause_before(tree, run.stop, root) if tree.is_verb(root) and root in run else None) or run
        return tree.place(run)


def _gap_for_pictograms(match: re.Match[str]) -> str:
    before, after = (
        match.string[match.start() - 1 : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    return "" if before in ("", "\n") or after in "\n.,;:!?)" else " "


def _code_as_names(text: str) -> Iterator[tuple[int, int, str]]:
    """Addresses, paths and identifiers derail a parser that was trained on prose."""
    for match in _TOKEN_WITH_SIGNS.finditer(text):
        code = match[0].rstrip(_CLOSING_MARKS)
        code += ")" * min(code.count("(") - code.count(")"), match[0].count(")", len(code)))
        if code and not _ORDINARY.fullmatch(code):
            opens_sentence = text[match.start() - 1 : match.start()] in ("", "\n") or text.endswith(
                ". ", 0, match.start()
            )
            yield match.start(), match.start() + len(code), "Software" if opens_sentence else "software"


def _sentences(text: str) -> Iterator[Place]:
    for line in re.finditer(r"[^\n]+", text):
        edges = [line.start(), *sentence_starts(text, *line.span()), line.end()]
        for start, end in pairwise(edges):
            while end - start > _LONGEST_SENTENCE:  # Text without stops is read a part at a time.
                limit = start + _LONGEST_SENTENCE
                cuts = (text.rfind(mark, start + _LONGEST_SENTENCE // 2, limit) for mark in ("; ", ", ", " "))
                cut = next((at + 1 for at in cuts if at > 0), limit)
                yield start, cut
                start = cut
            if not text[start:end].isspace():
                yield start, start + len(text[start:end].rstrip())
