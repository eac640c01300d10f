"""Outputs that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from cer_plugin.errors import UserError


def refuse_overwriting(output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Stop if `output` is one of `inputs` by any path or link, or is a file in a folder that is an input."""
    target = Path(output)
    if not target.exists() or _is_stream(target):
        return
    places = [target, *target.resolve().parents]
    for source in map(Path, inputs):
        if os.path.exists(source) and any(source.samefile(place) for place in places):  # noqa: PTH110
            raise UserError(
                f"{output}: writing there would destroy the input {source}; choose another output"
            )


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path to make a file or a new folder at; it becomes `path` if the block succeeds."""
    target = Path(path)
    if _is_stream(target):
        yield target
        return
    target = target.resolve()  # Write through a link rather than replace it.
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        # A full disk names no file, and the scratch name means nothing to the user.
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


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
