"""One download. pooch streams it, retries it and checks its hash; this adds the limits, and continuing."""

import logging
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch
import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from cer_plugin import __version__
from cer_plugin.corpus.fetch.catalogue import Download
from cer_plugin.errors import UserError

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 600
_WORTH_RETRYING = {408, 416, 425, 429, 500, 502, 503, 504}


class UnavailableError(Exception):
    """The address gives no file. It is no `ValueError`, because pooch tries again after those."""


class NotFoundError(UnavailableError):
    """The server or the mirror has no such file."""


def receive(
    download: Download, address: str, sha256: str | None, folder: Path, retries: int, contact: str | None
) -> Path:
    """Bring `download` from a URL or a local file into `folder`, unless it is there already."""
    is_url = address.lower().startswith(("http://", "https://"))
    if not is_url and not Path(address).is_file():
        raise NotFoundError("no such file")
    store = pooch.Pooch(
        folder,
        base_url="",
        registry={download.name: sha256},
        urls={download.name: address},
        retry_if_failed=max(0, retries) if is_url else 0,
    )
    downloader = _Transfer(download, folder, contact) if is_url else _copy
    try:
        return Path(store.fetch(download.name, downloader=downloader))
    except requests.RequestException as fault:
        raise UnavailableError(f"{_cause(fault)}; run the command again to continue") from None
    except ValueError as fault:  # pooch's first sentence has both hashes.
        raise UserError(f"{address}: {str(fault).partition('. ')[0]}") from None


def _copy(source: str, target: str, _: Any) -> None:
    shutil.copyfile(source, target)


@dataclass
class _Transfer:
    """A pooch downloader that appends to what an earlier attempt or run has left."""

    download: Download
    folder: Path
    contact: str | None

    def __post_init__(self) -> None:
        self._partial = self.folder / f"{self.download.name}.partial"
        self._version = self.folder / f"{self.download.name}.version"

    def __call__(self, url: str, target: str, store: pooch.Pooch) -> None:
        agent = f"cer-plugin/{__version__}" + (f" ({self.contact})" if self.contact else "")
        headers = {"User-Agent": agent, "Accept-Encoding": "identity"}
        progress = tqdm(desc=self.download.name, unit="B", unit_scale=True, disable=None)
        with progress as self._progress, self._partial.open("ab") as self._file:
            version = self._version.read_text(encoding="latin-1") if self._version.exists() else ""
            if version and self._file.tell():
                headers |= {"Range": f"bytes={self._file.tell()}-", "If-Range": version}
            options = {"headers": headers, "timeout": _TIMEOUT_SECONDS, "hooks": {"response": self._accept}}
            pooch.HTTPDownloader(chunk_size=2**14, **options)(url, self, store)
        self._partial.replace(target)

    def _accept(self, response: requests.Response, **_: Any) -> None:
        if response.is_redirect:
            return
        if response.status_code == 416:
            self._version.unlink(missing_ok=True)
        _check_status(response)
        if self.download.is_archive:  # Some servers call a .tgz "encoded", but its hash is of the .tgz.
            response.raw.headers.discard("Content-Encoding")
        elif response.raw.length_remaining is None and not response.raw.chunked:
            raise UnavailableError("the server gives no length, so a cut file would pass for a whole one")
        if response.status_code != 206:
            self._file.truncate(self._file.seek(0))
            self._version.write_text(_version_of(response), encoding="latin-1")
        elif not self._is_continued_by(response):
            self._version.unlink(missing_ok=True)
            raise requests.RequestException("the server cannot continue the earlier download")
        self._progress.reset(self._file.tell() + (response.raw.length_remaining or 0))
        self._progress.update(self._file.tell())
        self._check_size(self._file.tell() + (response.raw.length_remaining or 0))

    def _is_continued_by(self, response: requests.Response) -> bool:
        """Some servers honour Range but ignore If-Range."""
        start, end = self._file.tell(), self._file.tell() + (response.raw.length_remaining or 0)
        is_the_rest = response.headers.get("Content-Range") == f"bytes {start}-{end - 1}/{end}"
        return is_the_rest and _version_of(response) == response.request.headers.get("If-Range")

    def write(self, chunk: bytes) -> None:
        self._check_size(self._file.tell() + len(chunk))
        self._progress.update(self._file.write(chunk))

    def flush(self) -> None:
        self._file.flush()

    def _check_size(self, size: int) -> None:
        if size > self.download.max_bytes:
            self._partial.unlink()
            raise UnavailableError(f"larger than the limit of {self.download.max_bytes:,} bytes")


def _version_of(response: requests.Response) -> str:
    """Empty where the bytes that we store are not those that the server counts."""
    if "Content-Encoding" in response.raw.headers:
        return ""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _check_status(response: requests.Response) -> None:
    answer = f"the server answered {response.status_code} {response.reason}"
    if response.status_code in _WORTH_RETRYING:
        try:
            pause = Retry().get_retry_after(response.raw) or 0
        except InvalidHeader:
            pause = 0
        if pause > _LONGEST_PAUSE_SECONDS:
            raise UnavailableError(f"{answer}, and asks for a pause of {pause / 60:.0f} minutes")
        if pause:
            logger.warning("%s: %s; waiting for %.0f s, as it asks", response.url, answer, pause)
            time.sleep(pause)
        raise requests.RequestException(answer)
    if response.status_code not in (200, 206):
        raise (NotFoundError if response.status_code in (404, 410) else UnavailableError)(answer)


def _cause(fault: BaseException) -> str:
    if isinstance(fault, requests.exceptions.ChunkedEncodingError):
        return "the download broke off"
    if not isinstance(fault, requests.ConnectionError | requests.Timeout):
        return str(fault)
    # requests wraps the system's short message in several layers of long ones.
    while inner := fault.__cause__ or fault.__context__:
        fault = inner
    return f"cannot be reached: {getattr(fault, 'strerror', None) or fault}"
