"""Rows from flat XML such as COPA's: each child of the root, with its attributes and children as cells."""

from collections.abc import Iterator
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from cer_plugin.errors import InputError
from cer_plugin.files.row import MAX_NESTING, Row
from cer_plugin.files.text import MAX_LINE_CHARACTERS, PathLike


class _RowBuilder(ContentHandler):
    def __init__(self, path: PathLike) -> None:
        super().__init__()
        self.path = path
        self.line = 0
        self.finished: list[Row] = []
        self._cells: dict[str, str] = {}
        self._start = 0
        self._depth = 0
        self._text: list[str] = []

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise InputError(self.path, self.line, f"the XML is nested more than {MAX_NESTING} levels deep")
        if self._depth == 2:
            self._cells, self._start = dict(attrs.items()), self.line
        elif self._depth == 3:
            self._text = []

    def characters(self, content: str) -> None:
        if self._depth >= 3:
            self._text.append(content)

    def skippedEntity(self, name: str) -> None:
        raise InputError(self.path, self.line, f"the XML entity '{name}' is not expanded")

    def endElement(self, name: str) -> None:
        if self._depth == 3:
            self._cells[name] = " ".join("".join(self._text).split())
        elif self._depth == 2:
            self.finished.append(Row.from_object(self._cells, self.path, self._start))
        self._depth -= 1


def xml_rows(path: PathLike, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    builder = _RowBuilder(path)
    # COPA names a DTD. It is allowed to, but the DTD is never opened.
    parser = create_parser(forbid_external=False)
    parser.setContentHandler(builder)
    held = 0
    try:
        for index, (builder.line, line) in enumerate(lines):
            parser.feed((line if index else line.lstrip()) + "\n")
            held = 0 if builder.finished else held + len(line) + 64  # 64 is what holding a line costs.
            if held > MAX_LINE_CHARACTERS:
                raise InputError(path, builder.line, "an XML item is too large; is a tag not closed?")
            yield from builder.finished
            builder.finished.clear()
        parser.close()
    except SAXParseException as error:
        raise InputError(path, builder.line, f"not valid XML: {error.getMessage()}") from None
    except DefusedXmlException:
        raise InputError(path, builder.line, "declares XML entities, which are not expanded") from None
    yield from builder.finished
