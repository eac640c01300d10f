"""Replaces a dataset's files so that a killed run never leaves splits of two runs side by side."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from cer_plugin.errors import UserError
from cer_plugin.files.dataset_manifest import MANIFEST, SPLIT_FILES, is_dataset

CARD = "DATA_CARD.md"

_STAGE = ".cer-dataset.partial"
# The manifest marks the folder as ours to overwrite, and nothing trains before train.jsonl is there.
_FILES_IN_ORDER = (MANIFEST, CARD, *reversed(SPLIT_FILES))


def check_output(folder: Path, inputs: list[Path], force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder}: is a file, but the output must be a folder")
    present = [folder / name for name in _FILES_IN_ORDER if (folder / name).exists()]
    read = {file.resolve() for file in inputs}
    for file in present:
        if file.resolve() in read:
            raise UserError(f"{file}: is an input, and would be overwritten; use another folder")
    if present and not force and not is_dataset(folder):
        raise UserError(f"{present[0]}: was not written by `cer dataset`; use another folder, or --force")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder to write the files in; they move into `folder` if the block succeeds."""
    is_new = not folder.exists()
    stage = folder / _STAGE
    stage.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(stage / "lock", blocking=False):
            try:
                yield stage
                _publish(stage, folder)
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except filelock.Timeout:
        raise UserError(f"another `cer dataset` is writing into {folder}") from None
    except OSError as error:
        error.filename = error.filename or str(folder)  # A full disk names no file.
        raise
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # Succeeds only if nothing was published.


def _publish(stage: Path, folder: Path) -> None:
    for name in _FILES_IN_ORDER:
        with (stage / name).open("rb+") as file:
            os.fsync(file.fileno())
    for name in SPLIT_FILES:
        (folder / name).unlink(missing_ok=True)
    for name in _FILES_IN_ORDER:
        (stage / name).replace(folder / name)
