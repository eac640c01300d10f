"""A training folder: which of its files a run wrote, and how `--force` replaces those and no others."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cer_plugin.errors import InputError
from cer_plugin.files import archive_manifest

EARLIER_RUN = ".earlier-run"
"""Where the run that `--force` replaces waits, until the new one has something to show."""

_WRITTEN_BY_A_RUN = re.compile(
    rf"(config|meta|metrics|metrics_epoch_\d+)\.json|out(_worker\d+)?\.log|model\.tar\.gz|lr-losses\.png"
    rf"|(best|(model|training)_state_e\d+_b\d+)(_w\d+)?\.th|vocabulary|{archive_manifest.FOLDER}"
    r"|\..+\.partial"
)


def run_files(folder: Path) -> list[Path]:
    """meta.json comes last, so where it is tells whether a move or a removal was finished."""
    named = [entry for entry in folder.glob("*") if _WRITTEN_BY_A_RUN.fullmatch(entry.name)]
    files = [*named, *folder.glob("log/*/events.out.tfevents.*")]
    return sorted(files, key=lambda file: file.name == "meta.json")


def _is_run(folder: Path) -> bool:
    """Many programs write a config.json, so it is AllenNLP's meta.json that tells."""
    if (folder / EARLIER_RUN).is_dir():
        return True
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
    except (OSError, ValueError):
        return False
    is_unpacked_archive = (folder / "weights.th").exists()
    return meta == {"version": "2.10.1"} and not is_unpacked_archive


def set_aside(folder: Path) -> None:
    """Clear the way for a new run. Call it inside `replacing_run`, which decides what becomes of the old."""
    if not folder.exists() or all(entry.match(".*.partial") for entry in folder.iterdir()):
        return
    if not _is_run(folder):
        raise InputError(folder, None, "is not a training run, so --force will not clear it; choose another")
    _settle(folder)  # An earlier --force may have been killed.
    _move_run(folder, folder / EARLIER_RUN)


@contextmanager
def replacing_run(folder: Path) -> Iterator[None]:
    """If the block ends with nothing to show, the run that was set aside comes back."""
    try:
        yield
    finally:
        _settle(folder)


def _settle(folder: Path) -> None:
    earlier = folder / EARLIER_RUN
    if not earlier.is_dir():
        return
    files = run_files(folder)
    if (earlier / "meta.json").exists() and not any(file.suffix in (".th", ".png") for file in files):
        for file in files:
            _remove(file)
        shutil.move(earlier / "meta.json", folder)
    if not (earlier / "meta.json").exists():  # Also after a kill in the middle of either move.
        _move_run(earlier, folder)
    for file in run_files(earlier):
        _remove(file)
    shutil.rmtree(earlier)


def _remove(file: Path) -> None:
    shutil.rmtree(file) if file.is_dir() and not file.is_symlink() else file.unlink()


def _move_run(source: Path, destination: Path) -> None:
    for file in run_files(source):
        moved = destination / file.relative_to(source)
        moved.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, moved)
