"""Replaces a dataset's files so that a killed run never leaves splits of two runs side by side."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.files.dataset_manifest import MANIFEST, SPLIT_FILES, read_manifest
from cer_plugin.files.outputs import refuse_overwriting
from cer_plugin.jobs.lock import claim

CARD = "DATA_CARD.md"

# In the order of moving: the manifest vouches for the rest, and nothing trains before train.jsonl is there.
OWN_FILES = (MANIFEST, CARD, *reversed(SPLIT_FILES))

_STAGE = ".cer-dataset.partial"


def checksums(folder: Path) -> dict[str, str]:
    found = {}
    for path in filter(Path.exists, (folder / name for name in OWN_FILES[1:])):
        with path.open("rb") as file:
            found[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def check_output(folder: Path, inputs: Collection[Path], force: bool) -> None:
    """Without `force`, a file is replaced only if it is still as an earlier run wrote it."""
    present = [folder / name for name in OWN_FILES if (folder / name).exists()]
    for file in present:
        refuse_overwriting(file, inputs)
    if force or not present:
        return
    manifest = read_manifest(folder)
    if manifest is None:
        raise UserError(f"{present[0]}: was not written by `cer dataset`; use another folder, or --force")
    written = manifest.get("sha256", {})
    for name, checksum in checksums(folder).items():
        if checksum != written.get(name):
            cause = "has been edited" if written else "is from an earlier release, and may have been edited"
            raise UserError(f"{folder / name}: {cause}; use another folder, or --force to replace it")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder to write the files in; they move into `folder` if the block succeeds."""
    is_new = not folder.exists()
    stage = folder / _STAGE
    try:
        with claim(folder, "cer dataset", stage / "lock"):
            try:
                yield stage
                _publish(stage, folder)
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        error.filename = error.filename or str(folder)  # A full disk names no file.
        raise
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # Succeeds only if nothing was published.


def _publish(stage: Path, folder: Path) -> None:
    for name in OWN_FILES:
        with (stage / name).open("rb+") as file:
            os.fsync(file.fileno())
    for name in reversed(OWN_FILES[1:]):
        (folder / name).unlink(missing_ok=True)
    for name in OWN_FILES:
        (stage / name).replace(folder / name)
