"""From the command line's files, folders and globs to a sorted list of named files."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.errors import InputError

_MOST_SOURCES = 12
_WIKIEXTRACTOR_FOLDER = re.compile(r"[A-Z]{2}")


@dataclass(frozen=True)
class InputFile:
    path: str
    name: str
    """Unique among the inputs; documents are named after it."""
    source: str
    size: int
    modified: int
    """In nanoseconds; 0 for a file that cannot be read, so that mending it counts as a change."""


def in_batches(files: Sequence[InputFile], most_bytes: int) -> list[list[InputFile]]:
    """Small files are read together; a large one is a batch of its own."""
    batches: list[list[InputFile]] = []
    room = 0
    for file in files:
        if not batches or file.size > room:
            batches.append([])
            room = most_bytes
        batches[-1].append(file)
        room -= file.size
    return batches


def find_inputs(
    arguments: Sequence[str],
    output: Path,
    source: str | None = None,
    *,
    leave_out: Callable[[Path], bool] = lambda _: False,
) -> list[InputFile]:
    """Hidden files and the output folder are left out of folders. A file that is named twice is read once.

    `leave_out` is asked about each file's real path, before any file gets its name.
    """
    sources: dict[Path, str] = {}
    seen: set[Path] = set()
    tops: dict[Path, Path] = {}
    for argument in arguments:
        found = [
            (root, *item) for root in _expand(argument) for item in _files_and_sources(root, output.resolve())
        ]
        if not found:
            raise InputError(argument, None, "holds no files to read")
        for root, path, folder_name in found:
            if (real := Path(os.path.realpath(path))) not in seen and not leave_out(real):
                seen.add(real)
                sources[path] = source or folder_name or "text"
                tops[path] = root.parent if root.is_dir() else root.parent.parent
    names = _names(tops) if tops else {}
    return [
        InputFile(str(path), _printable(names[path]), _printable(name), *_state(path))
        for path, name in sorted(sources.items())
    ]


def _names(tops: dict[Path, Path]) -> dict[Path, str]:
    """Corpora get shared, so a name has no folder above the given one, unless two would be the same."""
    base = Path(os.path.commonpath([path.parent for path in tops]))
    while True:
        names = {
            path: path.relative_to(top if top.is_relative_to(base) else base).as_posix()
            for path, top in tops.items()
        }
        if len(set(names.values())) == len(names):
            return names
        tops = {path: top.parent for path, top in tops.items()}


def _expand(argument: str) -> list[Path]:
    path = Path(argument).expanduser()
    names = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    if argument == "-" or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InputError(
            argument, None, "is a pipe or a device; to resume, a run needs files that it can read again"
        )
    if not names or not argument:
        raise InputError(argument, None, "nothing matches" if glob.has_magic(argument) else "no such file")
    return [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100 (links keep their own names)


def _files_and_sources(root: Path, output: Path) -> list[tuple[Path, str]]:
    """A file's source is its folder. Under a folder with a few subfolders, each of those is a source."""
    if not root.is_dir():
        folder = root.parent.parent if _WIKIEXTRACTOR_FOLDER.fullmatch(root.parent.name) else root.parent
        return [] if output in root.resolve().parents and _is_ours(root, output) else [(root, folder.name)]
    files = list(_walk(root, output, set()))
    tops = {path: path.relative_to(root).parts[0] for path in files if path.parent != root}
    names = set(tops.values())
    if len(names) > _MOST_SOURCES or all(map(_WIKIEXTRACTOR_FOLDER.fullmatch, names)):
        tops = {}
    return [(path, tops.get(path, root.name)) for path in files]


def _is_ours(path: Path, output: Path) -> bool:
    return path.resolve().relative_to(output).parts[0] in ("pairs", "stats.json", ".work")


def _walk(folder: Path, output: Path, visited: set[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in visited or real == output / "pairs":
        return
    visited.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # It is reported with the unreadable files.
        return
    for entry in entries:
        if entry.name.startswith(".") or real / entry.name == output / "stats.json":
            continue
        if os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises without permission)
            yield from _walk(entry, output, visited)
        else:
            yield entry


def _state(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns if os.access(path, os.R_OK) else 0


def _printable(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")
