"""One split of a corpus: the files that are read together, and among which negatives are drawn."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import more_itertools

from cer_plugin.errors import InputError, UserError
from cer_plugin.formats.dataset_manifest import SPLIT_FILES, is_dataset
from cer_plugin.formats.held_out import PARTS, is_held_out
from cer_plugin.formats.negatives import NegativeSampler
from cer_plugin.formats.pair import Pair
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.formats.roc import AnliStories
from cer_plugin.formats.settings import missing_data

_DATA_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".xml"}
_OBJECT_KEYS = {"path", "part", "without_stories"}


class Source(NamedTuple):
    file: str
    part: str | None = None
    without_stories: tuple[str, ...] = ()


class PairSplit:
    def __init__(self, sources: tuple[Source, ...], format: str) -> None:
        self.sources, self.format = sources, format

    @staticmethod
    def open(data_path: Any, format: str = "auto") -> "PairSplit":
        """`data_path` is a file, a folder, an object, or a list of those.

        An object has a `path`. Its `part`, "train" or "dev", is for a corpus that comes without a dev file.
        Its `without_stories` lists aNLI files, whose stories are left out of ROC.
        """
        return _shared(tuple(_sources(data_path)), format)

    def __reduce__(self) -> tuple[Any, ...]:
        # Every instance from a loader's worker carries its split; they must all arrive as one object.
        return _shared, (self.sources, self.format)

    def pairs(self, *, labelled: bool = False, quiet: bool = False) -> Iterator[Pair]:
        for file, part, anli_files in self.sources:
            stories = AnliStories(anli_files) if anli_files else None
            left_out: Counter[str] | None = Counter() if quiet else None
            for pair in read_pairs(
                file, self.format, labelled=labelled, left_out=left_out, without_stories=stories
            ):
                if part is None or _is_dev(pair) == (part == "dev"):
                    yield pair

    def require_labels(self) -> None:
        """Raise at the first row without a label."""
        more_itertools.consume(self.pairs(labelled=True, quiet=True))

    @cached_property
    def negatives(self) -> NegativeSampler:
        """Costs a second pass over the files, so predicting never asks for it."""
        for source in self.sources:
            if not Path(source.file).is_file():
                cause = "is read twice for training or evaluation, so it cannot be a pipe"
                raise InputError(source.file, None, cause)
        return NegativeSampler(self.pairs(labelled=True, quiet=True))


def _sources(data_path: Any) -> Iterator[Source]:
    if isinstance(data_path, list | tuple):
        yield from (source for item in data_path for source in _sources(item))
    elif isinstance(data_path, Mapping):
        given = dict(data_path)
        if "path" not in given or given.keys() - _OBJECT_KEYS or given.get("part") not in (None, *PARTS):
            raise UserError(
                'a data path that is an object needs "path", and takes "part": "train" or "dev", '
                'and "without_stories": a list of aNLI files'
            )
        anli_files = tuple(map(str, more_itertools.always_iterable(given.get("without_stories"))))
        yield from (Source(source.file, given.get("part"), anli_files) for source in _sources(given["path"]))
    else:
        yield from map(Source, data_files(data_path))


def _shared(sources: tuple[Source, ...], format: str) -> PairSplit:
    statuses = (Path(source.file).stat() for source in sources)
    return _by_version(sources, format, tuple((s.st_ino, s.st_mtime_ns, s.st_size) for s in statuses))


@lru_cache(maxsize=8)
def _by_version(sources: tuple[Source, ...], format: str, versions: object) -> PairSplit:
    return PairSplit(sources, format)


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
        raise missing_data(path, "the folder holds no data files" if path.is_dir() else "no such file")
    return found


def _is_data(file: Path) -> bool:
    # macOS and Excel leave hidden companions beside a file.
    is_companion = file.name.startswith((".", "~$"))
    return not is_companion and not _DATA_SUFFIXES.isdisjoint(map(str.lower, file.suffixes))


def _is_dev(pair: Pair) -> bool:
    return is_held_out(pair.document or min(pair.sentence1, pair.sentence2))
