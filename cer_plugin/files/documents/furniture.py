"""Page numbers, running heads and running feet."""

import re
from collections import Counter
from collections.abc import Sequence

from cer_plugin.files.documents.mapped_text import Edit, MappedText

PAGE_NUMBER = re.compile(
    r"[-–—\[ ]*(?:(?i:page|p\.) )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-–—\] ]*"
)
ENDS_SENTENCE = re.compile(r"[.!?…][\"”’'»)\]]*$")
EDGE_LINES = 3
"""How many lines at the top of a page, and at its bottom, may be furniture."""

_NUMBERING = re.compile(r"^\d{1,4}\b|\b\d{1,4}$|\b(?i:page) \d{1,4}\b")
_FILLED_LINE = re.compile(r"\S(?:.*\S)?")


def furniture(pages: Sequence[Sequence[str]]) -> set[tuple[int, int]]:
    """The indexes of page and line of all that is furniture. Each page has its lines from the top down."""
    pages_with = Counter(
        wording
        for lines in pages
        for wording in set(map(_wording, [*lines[:EDGE_LINES], *lines[-EDGE_LINES:]]))
    )

    # A running head may change with each chapter, but its number keeps step with the pages.
    pages_in_step = Counter(
        step
        for page, lines in enumerate(pages)
        for step in {_step(line, page) for line in (*lines[:1], *lines[-1:])}
    )

    def is_furniture(line: str, page: int) -> bool:
        count, step = pages_with[_wording(line)], _step(line, page)
        is_repeated = count > 2 or (count == 2 and len(pages) <= 5)
        return (
            is_repeated or bool(PAGE_NUMBER.fullmatch(line)) or (step is not None and pages_in_step[step] > 2)
        )

    found = set()
    for page, lines in enumerate(pages):
        edges = set()
        for inwards in (range(len(lines)), range(len(lines) - 1, -1, -1)):
            for index in inwards[:EDGE_LINES]:
                if not is_furniture(lines[index], page):
                    break
                edges.add(index)
        if len(edges) == len(lines):  # The pages are all alike, as in a stack of form letters.
            edges = {index for index in edges if PAGE_NUMBER.fullmatch(lines[index])}
        found |= {(page, index) for index in edges}
    return found


def without_page_breaks(text: MappedText) -> MappedText:
    """A form feed and the furniture around it become one line break, as a sentence may go on over them."""
    if "\f" not in text.text:
        return text
    pages = [
        list(_FILLED_LINE.finditer(text.text, *page.span())) for page in re.finditer("[^\f]+", text.text)
    ]
    unwanted = furniture([[line[0] for line in lines] for lines in pages])
    edits: list[Edit] = []
    done = 0
    for page, lines in enumerate(pages):
        if kept := [line for index, line in enumerate(lines) if (page, index) not in unwanted]:
            if done and len(kept) > 1 and _is_lone_head(text.text, done, *kept[:2]):
                del kept[0]
            edits.append((done, kept[0].start(), "\n"))
            done = kept[-1].end()
    return text.edited([*edits, (done, len(text), "")])


def _is_lone_head(text: str, last_end: int, first: re.Match[str], second: re.Match[str]) -> bool:
    """A running head that is seen only once still stands apart, in the middle of a sentence."""
    words = first[0].split()
    is_title = len(words) > 1 and 2 * sum(not word[0].islower() for word in words) > len(words)
    is_apart = text.count("\n", first.end(), second.start()) > 1 or first[0].isupper()
    is_cut = not ENDS_SENTENCE.search(text[max(last_end - 5, 0) : last_end]) and second[0][0].islower()
    return is_title and is_apart and is_cut


def _step(line: str, page: int) -> int | None:
    """How far the number at either end of `line` is ahead of the page's index."""
    found = None if ENDS_SENTENCE.search(line[-5:]) else _NUMBERING.search(line)
    return int(found[0].split()[-1]) - page if found else None


def _wording(line: str) -> str:
    return " ".join(_NUMBERING.sub("", line).split())
