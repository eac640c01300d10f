"""Opens model archives, which cannot write outside their folder."""

import gzip
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from cer_plugin.errors import InputError
from cer_plugin.files import archive_manifest
from cer_plugin.files.streams import DAMAGED_STREAM
from cer_plugin.files.text import PathLike

_DAMAGED_ARCHIVE: tuple[type[Exception], ...] = (tarfile.TarError, *DAMAGED_STREAM)
MAX_UNPACKED_BYTES = 64 * 2**30
MAX_MEMBERS = 100_000


@contextmanager
def unpacked(path: PathLike) -> Iterator[Path]:
    """A folder with the model's config.json: a training folder itself, or an archive's temporary copy."""
    if Path(path).is_dir():
        _check_contents(Path(path), path)
        yield Path(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        extract(path, Path(folder))
        yield Path(folder)


def weights_file(folder: Path) -> Path:
    """An archive calls its weights weights.th, and a training folder calls them best.th."""
    return folder / ("weights.th" if (folder / "weights.th").is_file() else "best.th")


def has_member(path: PathLike, name: str) -> bool:
    """False too for a file that is not a tar archive."""
    try:
        with tarfile.open(path) as archive:
            return any(member.name == name for member in archive)
    except _DAMAGED_ARCHIVE:
        return False


def extract(path: PathLike, folder: Path) -> None:
    try:
        with gzip.open(path) as stream:
            with tarfile.open(fileobj=stream, mode="r:", copybufsize=2**20) as archive:  # type: ignore[call-overload]
                archive.extractall(folder, members=_checked_members(path, archive), filter="data")
            while stream.read(2**20):  # gzip verifies its checksum only at the end.
                if stream.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(path, None, "refused: it unpacks to an implausible size")
    except _DAMAGED_ARCHIVE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(path, None, f"not a model archive, or truncated or damaged ({error})") from None
    _check_contents(folder, path)
    if not weights_file(folder).is_file():
        raise InputError(path, None, "not a model archive: it has no weights.th")


def _checked_members(path: PathLike, archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    size = 0
    for count, member in enumerate(archive, 1):
        size += member.size
        names = [member.name, member.linkname] if member.issym() or member.islnk() else [member.name]
        if any(name.startswith(("/", "\\")) or ".." in PurePosixPath(name).parts for name in names):
            raise InputError(path, None, f"refused: its member {member.name!r} points outside its folder")
        if size > MAX_UNPACKED_BYTES or count > MAX_MEMBERS:
            raise InputError(path, None, "refused: it unpacks to an implausible size")
        yield member


def _check_contents(folder: Path, shown_as: PathLike) -> None:
    if not (folder / "config.json").is_file():
        raise InputError(shown_as, None, "not a model archive: it has no config.json")
    archive_manifest.check(folder, shown_as)
