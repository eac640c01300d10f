"""Finds the files behind the command's arguments."""

import json
from collections.abc import Iterable
from pathlib import Path

from cer_plugin.errors import InputError
from cer_plugin.files.dataset_manifest import SPLIT_FILES, is_dataset
from cer_plugin.files.versions import MINED_CORPUS, check_version
from cer_plugin.sampling.pair_split import data_files

_ATOMIC_SPLITS = ("v4_atomic_trn", "v4_atomic_dev", "v4_atomic_tst")


def input_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, however many of `paths` lead to it."""
    return list({file.resolve(): file for path in paths for file in _files(path)}.values())


def published_splits(files: list[Path]) -> dict[Path, int]:
    """The split of each of ATOMIC's own files, provided that all three are there."""
    stems = {file: file.name.partition(".")[0] for file in files}
    splits = {file: _ATOMIC_SPLITS.index(stem) for file, stem in stems.items() if stem in _ATOMIC_SPLITS}
    return splits if len(set(splits.values())) == len(_ATOMIC_SPLITS) else {}


def _files(path: Path) -> list[Path]:
    if (path / "pairs").is_dir() or _is_mined(path):
        return _mined_files(path)
    if path.name == "pairs" and _is_mined(path.parent):
        return _mined_files(path.parent)
    if is_dataset(path):
        return [path / name for name in SPLIT_FILES]
    return [path] if str(path) == "-" else [Path(file) for file in data_files(path)]


def _is_mined(folder: Path) -> bool:
    """Whether `cer mine` has finished, or at least started, in the folder."""
    return (folder / "stats.json").exists() or (folder / ".work").is_dir()


def _mined_files(folder: Path) -> list[Path]:
    stats = folder / "stats.json"
    if not stats.exists():
        raise InputError(folder, None, "has no stats.json, so mining is unfinished; run `cer mine` again")
    try:
        content = json.loads(stats.read_bytes())
    except (ValueError, RecursionError):
        content = None
    check_version(stats, content, "mined corpus", MINED_CORPUS)
    # A chunk of text that gave no pairs may leave an empty file.
    files = [file for file in sorted(folder.glob("pairs/*.jsonl")) if file.stat().st_size]
    if not files:
        raise InputError(folder, None, "holds no mined pairs; its stats.json counts the rejections")
    return files
