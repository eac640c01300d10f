"""Model archives are written whole, and cannot write outside their folder when they are opened."""

import glob
import gzip
import logging
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from types import ModuleType, SimpleNamespace
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import InputError
from cer_plugin.files import archive_manifest
from cer_plugin.files.outputs import replacing
from cer_plugin.files.text import DAMAGED_STREAM, PathLike

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 64 * 2**30
MAX_MEMBERS = 100_000


def extract_safely(archival: ModuleType) -> None:
    @contextmanager
    def extracted_archive(path: PathLike, cleanup: bool = True) -> Iterator[str]:
        folder = tempfile.mkdtemp()
        try:
            _extract(path, Path(folder))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        try:
            yield folder
        finally:
            if cleanup:
                shutil.rmtree(folder, ignore_errors=True)

    vars(archival)["extracted_archive"] = extracted_archive

    @around(archival, "load_archive")
    def load_archive(original: Callable[..., Any], archive_file: PathLike, *args: Any, **kwargs: Any) -> Any:
        if Path(archive_file).is_dir():
            _check_contents(archive_file, Path(archive_file))
        return original(archive_file, *args, **kwargs)


def _extract(path: PathLike, folder: Path) -> None:
    try:
        with gzip.open(path) as stream:
            with tarfile.open(fileobj=stream, mode="r:", copybufsize=2**20) as archive:  # type: ignore[call-overload]
                archive.extractall(folder, members=_checked_members(path, archive), filter="data")
            while stream.read(2**20):  # gzip verifies its checksum only at the end.
                if stream.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(path, None, "refused: it unpacks to an implausible size")
    except (tarfile.TarError, *DAMAGED_STREAM) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(path, None, f"not a model archive, or truncated or damaged ({error})") from None
    _check_contents(path, folder)
    if not any((folder / name).is_file() for name in ("weights.th", "best.th")):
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


def _check_contents(shown_as: PathLike, folder: Path) -> None:
    if not (folder / "config.json").is_file():
        raise InputError(shown_as, None, "not a model archive: it has no config.json")
    archive_manifest.check(folder, shown_as)


def write_whole(archival: ModuleType) -> None:
    def open_for_writing(path: PathLike, mode: str) -> tarfile.TarFile:
        # Weights shrink by 7% at best, and packing and unpacking them takes ten times as long.
        return tarfile.open(path, "w:gz", compresslevel=0, dereference=True)

    vars(archival)["tarfile"] = SimpleNamespace(open=open_for_writing)

    @around(archival, "archive_model")
    def archive_model(
        original: Callable[..., str],
        serialization_dir: PathLike,
        weights: str = archival._DEFAULT_WEIGHTS,
        archive_path: PathLike | None = None,
        include_in_archive: list[str] | None = None,
    ) -> str:
        target = Path(archive_path or serialization_dir)
        if target.is_dir():
            target /= "model.tar.gz"
        included = list(dict.fromkeys([*(include_in_archive or []), archive_manifest.FOLDER]))
        with replacing(target) as scratch:
            original(serialization_dir, weights, scratch, included)
        logger.info("Saved %s", target)
        return str(target)

    # A folder named "run[1]" is not a pattern; only the names inside it are.
    vars(archival)["glob"] = SimpleNamespace(glob=_glob_inside_folder)


def _glob_inside_folder(pattern: str) -> list[str]:
    return [pattern] if Path(pattern).exists() else glob.glob(pattern)  # noqa: PTH207
