"""Outputs that appear whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from cer_plugin.errors import UserError

_CROWDED: dict[Path, list[str]] = {}


def refuse_overwriting(output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Stop if `output` is one of `inputs`, or a file of a folder among them, by any path or link."""
    target = Path(os.path.realpath(output))
    if _is_stream(Path(output)) or not target.exists():
        return
    places = [place.stat() for place in (target, *target.parents)]
    for source in inputs:
        if any(os.path.samestat(file, place) for file in _files_behind(source) for place in places):
            raise UserError(
                f"{output}: writing there would destroy the input {source}; choose another output"
            )


def _files_behind(source: str | os.PathLike[str]) -> Iterator[os.stat_result]:
    """A folder's files are looked at one by one, since they may be links to files outside it."""
    inside = (Path(folder, name) for folder, folders, files in os.walk(source) for name in (*folders, *files))
    for file in (0,) if source == "-" else (source, *inside):
        with suppress(OSError, ValueError):
            yield os.stat(file)  # noqa: PTH116 (0 is standard input)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path to make a file or a new folder at; it becomes `path` if the block succeeds."""
    if _is_stream(Path(path)):
        yield Path(path)
        return
    target = Path(os.path.realpath(path))  # Write through a link rather than replace it.
    target.parent.mkdir(parents=True, exist_ok=True)
    clear_leftovers(target)
    stem = _scratch_prefix(target) + uuid.uuid4().hex[:8]
    try:
        with _claimed(target.parent, stem, wait=True) as scratch:
            yield scratch
            if scratch.is_file():
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
                with suppress(OSError):
                    shutil.copymode(target, scratch)  # A private file stays private.
            scratch.replace(target)
    except OSError as error:
        # A full disk names no file, and the scratch name means nothing to the user.
        if error.errno and (error.filename is None or str(error.filename).endswith(".partial")):
            error.filename = str(path)
        raise


def clear_leftovers(path: str | os.PathLike[str]) -> None:
    """Remove the scratch files of runs that were killed while they wrote `path`."""
    target = Path(os.path.realpath(path))
    ours = re.compile(rf"({re.escape(_scratch_prefix(target))}[0-9a-f]{{8}})(\.lock)?\.partial")
    for stem in {match[1] for match in map(ours.fullmatch, _scratch_names(target.parent)) if match}:
        with suppress(OSError), _claimed(target.parent, stem, wait=False):
            pass


def _scratch_names(folder: Path) -> list[str]:
    """A crowded folder is listed once in a process, or filling it would take quadratic time."""
    if folder in _CROWDED:
        return _CROWDED[folder]
    _, folders, files = next(os.walk(folder), ("", [], []))
    names = [name for name in (*folders, *files) if name.endswith(".partial")]
    if len(folders) + len(files) > 1000:
        _CROWDED[folder] = names
    return names


def _scratch_prefix(target: Path) -> str:
    return f".{os.fsdecode(os.fsencode(target.name)[:200])}."


@contextmanager
def _claimed(folder: Path, stem: str, *, wait: bool) -> Iterator[Path]:
    """Own a scratch path, and remove it afterwards. The lock shows other runs that its owner is alive."""
    from filelock import FileLock  # It imports asyncio, which `cer --help` should not wait for.

    scratch, lock = folder / f"{stem}.partial", folder / f"{stem}.lock.partial"
    with FileLock(lock, timeout=-1 if wait else 0):
        try:
            yield scratch
        finally:
            if scratch.is_dir():
                shutil.rmtree(scratch, ignore_errors=True)
            else:
                scratch.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


@contextmanager
def open_atomic(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Like `open(path, "w")` in UTF-8, but an error leaves the earlier file, or none."""
    if Path(path).is_dir():
        raise UserError(f"{path}: is a folder, but the output must be a file")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def _is_stream(path: Path) -> bool:
    """Whether `path` is something like /dev/stdout, which must be written and not replaced."""
    if str(path).startswith(("/dev/std", "/dev/fd/")):
        return True
    return path.exists() and not (path.is_file() or path.is_dir())
