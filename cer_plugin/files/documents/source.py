"""A file that is being read for its documents, and the log of all that reading left out or had to guess."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cer_plugin.errors import InputError, describe
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.files.text import OLD_BOOKS, UNDECODED, decode

_MOST_FAULTS_LISTED = 10


@dataclass
class ReadingLog:
    """Its messages have each file's name and never its path, as they may be shared with a corpus."""

    faults: dict[str, list[str]] = field(default_factory=dict)
    """By file. A command that has any must end with a status other than 0."""
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    options: ReadOptions
    log: ReadingLog

    def fault(self, error: Exception) -> None:
        listed = self.log.faults.setdefault(self.name, [])
        if len(listed) < _MOST_FAULTS_LISTED:
            listed.append(self._named(describe(error)))

    def warn(self, message: str) -> None:
        if self.log.warnings[-1:] != [self._named(message)]:
            self.log.warnings.append(self._named(message))

    def too_large(self, kind: str, limit: str) -> InputError:
        return InputError(self.path, None, f"is too large: {kind} may have {limit}; split it")

    def decoded(self, blocks: Iterable[bytes], declared: str | None = None) -> Iterator[str]:
        """A corpus is often joined from many sources, and one odd byte should not cost the rest of it."""
        encoding = self.options.encoding or declared
        for text in decode(self.path, blocks, encoding, self.warn, OLD_BOOKS, keep_line_ends=True):
            if not text.isascii() and UNDECODED.search(text):
                text = UNDECODED.sub(
                    lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text
                )
                self.warn("bytes that its encoding lacks were read as cp1252")
            yield text

    def whole(self, texts: Iterable[str], kind: str, limit: int) -> str:
        """For a format that is parsed in one piece. Every line end becomes "\\n"."""
        parts = []
        size = 0
        for text in texts:
            parts.append(text)
            if (size := size + len(text)) > limit:
                raise self.too_large(kind, f"{limit:,} characters")
        return "".join(parts).replace("\r\n", "\n").replace("\r", "\n")

    def _named(self, message: str) -> str:
        path = str(self.path)
        return (
            self.name + message.removeprefix(path) if message.startswith(path) else f"{self.name}: {message}"
        )
