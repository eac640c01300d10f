"""One split of a corpus: the files that are read together, and among which negatives are drawn."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import more_itertools

from cer_plugin.errors import InputError, UserError
from cer_plugin.formats.dataset_manifest import SPLIT_FILES, is_dataset
from cer_plugin.formats.negatives import NegativeSampler
from cer_plugin.formats.pair import Pair
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.formats.settings import how_to_get

_DEV_PERCENT = 5
_DATA_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".xml"}


class PairSplit:
    def __init__(self, files: tuple[str, ...], format: str, part: str | None) -> None:
        self.files, self.format, self.part = files, format, part

    @staticmethod
    def open(data_path: Any, format: str = "auto") -> "PairSplit":
        """`data_path` is a file, a folder, a list of those, or `{"path": ..., "part": "train" or "dev"}`.

        A part is for a corpus that comes without a dev file: dev is a fixed 5% of its documents.
        """
        part = None
        if isinstance(data_path, Mapping):
            if set(data_path) != {"path", "part"} or data_path["part"] not in ("train", "dev"):
                raise UserError('a data path that is an object needs "path", and "part": "train" or "dev"')
            data_path, part = data_path["path"], data_path["part"]
        paths = data_path if isinstance(data_path, list | tuple) else [data_path]
        return _shared(tuple(file for path in paths for file in data_files(path)), format, part)

    def __reduce__(self) -> tuple[Any, ...]:
        # Every instance from a loader's worker carries its split; they must all arrive as one object.
        return _shared, (self.files, self.format, self.part)

    def pairs(self, *, labelled: bool = False, quiet: bool = False) -> Iterator[Pair]:
        for file in self.files:
            for pair in read_pairs(
                file, self.format, labelled=labelled, left_out=Counter() if quiet else None
            ):
                if self.part is None or _is_dev(pair) == (self.part == "dev"):
                    yield pair

    def require_labels(self) -> None:
        """Raise at the first row without a label."""
        more_itertools.consume(self.pairs(labelled=True, quiet=True))

    @cached_property
    def negatives(self) -> NegativeSampler:
        """Costs a second pass over the files, so predicting never asks for it."""
        for file in self.files:
            if not Path(file).is_file():
                raise InputError(
                    file, None, "is read twice for training or evaluation, so it cannot be a pipe"
                )
        return NegativeSampler(self.pairs(labelled=True, quiet=True))


def _shared(files: tuple[str, ...], format: str, part: str | None) -> PairSplit:
    versions = tuple((status.st_ino, status.st_mtime_ns, status.st_size) for status in map(os.stat, files))
    return _by_version(files, format, part, versions)


@lru_cache(maxsize=8)
def _by_version(files: tuple[str, ...], format: str, part: str | None, versions: object) -> PairSplit:
    return PairSplit(files, format, part)


def data_files(name: str | os.PathLike[str]) -> list[str]:
    """A file, or the files in a folder that are named like data."""
    path = Path(name).expanduser()
    if path.name in SPLIT_FILES:
        is_dataset(path.parent)  # Refuses a newer format.
    if path.is_dir():
        found = [str(file) for file in sorted(path.iterdir()) if _is_data(file)]
    else:
        found = [str(path)] if path.exists() else []
    if not found:
        cause = "the folder holds no data files" if path.is_dir() else "no such file"
        raise InputError(path, None, "; ".join(filter(None, [cause, how_to_get(path)])))
    return found


def _is_data(file: Path) -> bool:
    # macOS and Excel leave hidden companions beside a file.
    is_companion = file.name.startswith((".", "~$"))
    return not is_companion and not _DATA_SUFFIXES.isdisjoint(map(str.lower, file.suffixes))


def _is_dev(pair: Pair) -> bool:
    key = pair.document or min(pair.sentence1, pair.sentence2)
    digest = hashlib.blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) % 100 < _DEV_PERCENT
