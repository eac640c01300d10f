"""Finds the files behind the command's arguments."""

import json
from collections.abc import Iterable
from pathlib import Path

from cer_plugin.corpus.dataset.folder import OWN_FILES
from cer_plugin.corpus.dataset.spool import UNASSIGNED
from cer_plugin.errors import InputError
from cer_plugin.files.dataset_manifest import SPLIT_FILES, SPLITS, read_manifest
from cer_plugin.files.versions import MINED_CORPUS, check_version
from cer_plugin.sampling.held_out import SPLIT_WORDS, named_split
from cer_plugin.sampling.pair_split import data_files, name_passed_over


def input_files(paths: Iterable[Path], *, divide_anew: bool) -> dict[Path, int]:
    """Each file once, however many of `paths` lead to it, with the split that it is to keep."""
    found = {file.resolve(): (file, _named_split(file, path)) for path in paths for file in _files(path)}
    splits = dict(found.values())
    only_train = set(splits.values()) == {SPLITS.index("train")}
    return dict.fromkeys(splits, UNASSIGNED) if divide_anew or only_train else splits


def _named_split(file: Path, argument: Path) -> int:
    """By its own name, or else by that of the folder that was given, as in test/a.csv."""
    name = named_split(file.name) or SPLIT_WORDS.get(argument.name.lower())
    return SPLITS.index(name) if name else UNASSIGNED


def _files(path: Path) -> list[Path]:
    if (path / "pairs").is_dir() or _is_mined(path):
        files = _mined_files(path)
        name_passed_over(path, [path / "pairs", path / "stats.json"])
        return files
    if path.name == "pairs" and _is_mined(path.parent):
        return _mined_files(path.parent)
    if read_manifest(path):
        name_passed_over(path, [path / name for name in OWN_FILES])
        return [path / name for name in SPLIT_FILES]
    return [path] if str(path) == "-" else data_files(path)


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
