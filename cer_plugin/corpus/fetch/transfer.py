"""One HTTP download, retried, and continued from where an earlier attempt or run stopped."""

import logging
import re
import time
from pathlib import Path

import requests
import urllib3
from tqdm import tqdm

from cer_plugin.errors import UserError

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 60
_CHUNK_BYTES = 2**16
_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
_NETWORK_FAULTS = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)


class NotFoundError(UserError):
    """The server, the mirror or the archive has no such file."""


class _PassingFault(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = int(retry_after) if retry_after.isdecimal() else 0


def transfer(url: str, target: Path, *, max_bytes: int, retries: int, needs_length: bool) -> None:
    """Download to `target`, which appears only when whole.

    `needs_length` is for content that does not itself show whether it was cut short.
    """
    partial = _PartialFile(target)
    failures = 0
    furthest = partial.size
    while True:
        try:
            _attempt(url, partial, max_bytes, needs_length)
            break
        except (_PassingFault, *_NETWORK_FAULTS) as fault:
            # A large file may break off many times; only attempts that gain nothing use up the retries.
            failures = 1 if partial.size > furthest else failures + 1
            furthest = max(furthest, partial.size)
            if failures > retries:
                raise UserError(f"{url}: {_cause(fault)}; run the command again to continue") from None
            pause = min(max(2 ** (failures - 1), getattr(fault, "retry_after", 0)), _LONGEST_PAUSE_SECONDS)
            logger.warning("%s: %s; trying again in %d s", url, _cause(fault), pause)
            time.sleep(pause)
        except requests.RequestException as error:
            raise UserError(f"{url}: {error}") from None
    partial.path.replace(target)
    partial.discard()


class _PartialFile:
    """The bytes so far, and the server's name for the version that they are part of."""

    def __init__(self, target: Path) -> None:
        self.name = target.name
        self.path = target.with_name(target.name + ".partial")
        self._version = target.with_name(target.name + ".version")

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def range_headers(self) -> dict[str, str]:
        version = self._version.read_text(encoding="latin-1") if self._version.exists() else ""
        return {"Range": f"bytes={self.size}-", "If-Range": version} if version and self.size else {}

    def is_continued_by(self, response: requests.Response) -> bool:
        span = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", response.headers.get("Content-Range", ""))
        reaches_end = span is not None and int(span[1]) == self.size and int(span[2]) + 1 == int(span[3])
        # Some servers honour Range but ignore If-Range.
        return reaches_end and _version_of(response) in ("", self.range_headers().get("If-Range"))

    def restart(self, response: requests.Response) -> None:
        self.discard()
        self._version.write_text(_version_of(response), encoding="latin-1")

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self._version.unlink(missing_ok=True)


def _version_of(response: requests.Response) -> str:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _attempt(url: str, partial: _PartialFile, max_bytes: int, needs_length: bool) -> None:
    headers = {"Accept-Encoding": "identity", **partial.range_headers()}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        _check_status(url, response, partial)
        length = response.raw.length_remaining
        if needs_length and length is None and not response.raw.chunked:
            raise UserError(f"{url}: the server gives no length, so a cut file would pass for a whole one")
        size = partial.size
        total = None if length is None else size + length
        progress = tqdm(desc=partial.name, initial=size, total=total, unit="B", unit_scale=True, disable=None)
        with progress, partial.path.open("ab") as file:
            # Ranges and checksums are of the bytes as sent, even where a server calls a .tgz "encoded".
            while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=False):
                size += len(chunk)
                if max(size, total or 0) > max_bytes:
                    partial.discard()
                    raise UserError(f"{url}: larger than the limit of {max_bytes:,} bytes")
                file.write(chunk)
                progress.update(len(chunk))


def _check_status(url: str, response: requests.Response, partial: _PartialFile) -> None:
    status = response.status_code
    answer = f"the server answered {status} {response.reason}"
    if status == 200:
        partial.restart(response)
    elif status in (206, 416):
        if not partial.is_continued_by(response):
            partial.discard()
            raise _PassingFault("the server cannot continue the earlier download")
    elif status in _WORTH_RETRYING:
        raise _PassingFault(answer, response.headers.get("Retry-After", ""))
    elif status in (404, 410):
        raise NotFoundError(f"{url}: {answer}")
    else:
        raise UserError(f"{url}: {answer}")


def _cause(fault: BaseException) -> str:
    if isinstance(fault, _PassingFault):
        return str(fault)
    if isinstance(fault, urllib3.exceptions.HTTPError):
        return "the download broke off"
    # requests wraps the system's short message in several layers of long ones.
    while inner := fault.__cause__ or fault.__context__:
        fault = inner
    return f"cannot be reached: {getattr(fault, 'strerror', None) or fault}"
