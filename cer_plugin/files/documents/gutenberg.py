"""Where Project Gutenberg's licence lies in a book, or in books that were joined."""

import re

_LONGEST_LICENCE = 40_000  # Twice the real one.
_LONGEST_HEADER = 2**17
_EDGE = re.compile(
    r"""^(?P<start>\ *\*{3}\ ?START\ OF\ (?:THE|THIS)\ PROJECT\ GUTENBERG(?:[^*]{0,400}\*{3}|.*)
                 | \ *\*END\*?\ ?THE\ SMALL\ PRINT.*)
      | ^[ *]*(?-i:E)ND\ OF\ (?:THE\ |THIS\ )?PROJECT\ GUTENBERG.*""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NAME = re.compile("Gutenberg|GUTENBERG")
_BLANK_LINE = re.compile(r"\n\s*\n|\Z")


def licence_spans(text: str, *, is_first: bool) -> list[tuple[int, int]]:
    """What precedes a START line and follows an END line. An END line with more book after it goes alone."""
    edges = _edges(text)
    spans = []
    for index, edge in enumerate(edges):
        following = edges[index + 1] if index + 1 < len(edges) else None
        limit = following.end() if following else len(text)
        if edge["start"]:
            has_header = is_first and index == 0 and edge.start() < _LONGEST_HEADER
            spans.append((0 if has_header else edge.start(), edge.end()))
        elif following and not following["start"]:
            spans.append(edge.span())
        elif limit - edge.end() <= _LONGEST_LICENCE:
            spans.append((edge.start(), limit))
        else:
            mentions = _NAME.finditer(text, edge.end(), edge.end() + _LONGEST_LICENCE)
            last = max((mention.end() for mention in mentions), default=edge.end())
            spans.append((edge.start(), min(_BLANK_LINE.search(text, last).start(), limit)))  # type: ignore[union-attr]
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((start, end))
    return merged


def _edges(text: str) -> list[re.Match[str]]:
    """Trying `_EDGE` on every line of a book would take longer than all the rest of reading it."""
    names = (
        name.start() for word in ("UTENBERG", "utenberg", "SMALL PRINT") for name in re.finditer(word, text)
    )
    starts = {text.rfind("\n", max(at - 80, 0), at) + 1 for at in names}
    return [edge for start in sorted(starts) if (edge := _EDGE.match(text, start))]
