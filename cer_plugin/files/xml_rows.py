"""XML as a stream of elements, and rows from flat XML such as COPA's."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from cer_plugin.errors import InputError
from cer_plugin.files.row import MAX_NESTING, Row
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike


class _Source:
    """What `iterparse` reads from. It knows the line, and how much has come since the last element."""

    def __init__(self, path: PathLike, texts: Iterable[str], limit: int, first_line: int) -> None:
        self._path, self._texts, self._limit = path, filter(None, texts), limit
        self.line = self._next_line = first_line
        self.held = 0

    def read(self, _: int) -> str:
        text = next(self._texts, "")
        self.line, self._next_line = self._next_line, self._next_line + text.count("\n")
        self.held += len(text) + 64  # 64 is what holding a short line costs.
        if self.held > self._limit:
            cause = f"an XML item is too large, at over {self._limit:,} characters; is a tag not closed?"
            raise InputError(self._path, self.line, cause)
        return text


def xml_elements(
    path: PathLike, texts: Iterable[str], limit: int, first_line: int = 1, levels: int = 1
) -> Iterator[tuple[int, Element]]:
    """Each whole element up to `levels` below the root, with its line. It is then taken from its parent."""
    source = _Source(path, texts, limit, first_line)
    unfinished: list[tuple[int, Element]] = []
    try:
        for event, element in iterparse(source, events=("start", "end")):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                unfinished.append((source.line, element))
                if len(unfinished) > MAX_NESTING:
                    raise InputError(
                        path, source.line, f"the XML is nested more than {MAX_NESTING} levels deep"
                    )
            elif (item := unfinished.pop()) and 0 < len(unfinished) <= levels:
                unfinished[-1][1].remove(element)
                source.held = 0
                yield item
    except ParseError as error:
        cause = f"not valid XML: {str(error).partition(':')[0]}"
        raise InputError(path, first_line - 1 + error.position[0], cause) from None
    except DefusedXmlException:
        raise InputError(path, source.line, "declares XML entities, which are not expanded") from None


def xml_rows(path: PathLike, lines: Iterable[tuple[int, str]], first_line: int) -> Iterator[Row]:
    """Each child of the root is a row, and its attributes and children are the cells."""
    # Nothing may precede an XML declaration.
    texts = (f"{text.lstrip() if number == first_line else text}\n" for number, text in lines)
    for line, element in xml_elements(path, texts, MAX_LINE_CHARACTERS, first_line):
        found: dict[str, list[str]] = {name: [value] for name, value in element.items()}
        for child in element:
            found.setdefault(child.tag, []).append(" ".join("".join(child.itertext()).split()))
        # A repeated tag stays a list, so that nobody takes one of its values for the only one.
        cells: dict[str, Any] = {name: each[0] if len(each) == 1 else each for name, each in found.items()}
        yield Row.from_object(cells, path, line)
