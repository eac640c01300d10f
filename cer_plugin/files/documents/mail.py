"""One message, or a mailbox of them. Each message's body is a document."""

import email
import email.policy
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.source import Source
from cer_plugin.files.documents.web_pages import html_document, usable_encoding

MAX_MESSAGE_BYTES = 128 * 2**20

_ENVELOPE = rb"From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d[^\n]*\n"
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(%b)?((?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*+)++)" % _ENVELOPE)
_NEXT_MESSAGE = re.compile(rb"\n(?=%b)" % _ENVELOPE)
_LONGEST_ENVELOPE = 1000


def is_mail(head: bytes) -> bool:
    found = _HEADERS.match(head)
    if not found:
        return False
    names = set(re.findall(rb"^([\w-]+):", found[2].lower(), re.MULTILINE))
    return bool(found[1] or b"mime-version" in names or (b"from" in names and names & {b"subject", b"to"}))


def read_mail(source: Source, blocks: Iterable[bytes]) -> Iterator[Document]:
    line = 1
    for number, message in enumerate(_messages(source, blocks), 1):
        name = f"{source.name}#{number}" if message.startswith(b"From ") else source.name
        try:
            yield from _bodies(source, name, message.removeprefix(b"\xef\xbb\xbf"), line)
        except InputError as error:
            source.fault(InputError(source.path, line, error.cause))
        except (RecursionError, ValueError) as error:
            source.fault(InputError(source.path, line, f"not readable as a message: {error}"))
        line += message.count(b"\n")


def _messages(source: Source, blocks: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for block in blocks:
        searched = max(len(held) - _LONGEST_ENVELOPE, 0)
        held += block
        while held.startswith(b"From ") and (found := _NEXT_MESSAGE.search(held, searched)):
            yield bytes(held[: found.end()])
            held, searched = held[found.end() :], 0
        if len(held) > MAX_MESSAGE_BYTES:
            raise source.too_large("a message", f"{MAX_MESSAGE_BYTES:,} bytes")
    yield bytes(held)


def _bodies(source: Source, name: str, raw: bytes, first_line: int) -> Iterator[Document]:
    """The old policy is used because it never raises on a malformed header."""
    parts: list[Any] = [email.message_from_binary_file(io.BytesIO(raw), policy=email.policy.compat32)]
    while parts:
        part = parts.pop(0)
        kind, content = part.get_content_type(), part.get_payload()
        if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
            raise InputError(source.path, None, "the message is encrypted; save it decrypted")
        if kind == "multipart/alternative" and isinstance(content, list):
            plain = [
                one for one in content if one.get_content_type() == "text/plain" and one.get_payload().strip()
            ]
            parts[:0] = plain[:1] or content[-1:]
        elif isinstance(content, list):
            parts[:0] = content
        elif kind not in ("text/plain", "text/html") or part.get_content_disposition() == "attachment":
            source.log.left_out["attachments of mail"] += 1
            source.warn("attachments are not read; save them as files")
        else:
            body = part.get_payload(decode=True)
            text = "".join(source.decoded([body], usable_encoding(part.get_content_charset())))
            document = html_document(name, text) if kind == "text/html" else Document(name, text)
            line = first_line + _lines_above(str(content), raw)
            if document.places or body.count(b"\n") != content.count("\n"):
                # The lines of HTML and of encoded text are not those of the file.
                yield replace(document, places=[(0, line)])
            else:
                yield replace(document, first_line=line)


def _lines_above(content: str, raw: bytes) -> int:
    headers = _HEADERS.match(raw)
    opening = re.match(r"\s*[ -~]{0,200}", content)[0]  # type: ignore[index]
    pattern = re.escape(opening.encode()).replace(b"\\\n", rb"\r?\n")
    found = re.compile(b"(?<=\n)" + pattern).search(raw, headers.end() if headers else 0)
    return raw.count(b"\n", 0, found.start()) if found else 0
