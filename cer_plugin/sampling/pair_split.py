"""One split of a corpus: the files that are read together, and among which negatives are drawn."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import more_itertools
from pydantic import ValidationError

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.dataset_manifest import SPLIT_FILES, read_manifest
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.tables import TABLE_NAME
from cer_plugin.files.validation import first_fault
from cer_plugin.formats import story_pairs
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.formats.roc import AnliStories
from cer_plugin.records import Pair
from cer_plugin.sampling.held_out import PARTS, named_split, part_of
from cer_plugin.sampling.negatives import NegativeSampler
from cer_plugin.sampling.preparation import Preparation
from cer_plugin.settings import missing_data

logger = logging.getLogger(__name__)

_OBJECT_KEYS = {"path", "part", "without_stories", "format", "prepare"}
_ID_PARTS = ("even", "odd")


_Item = TypeVar("_Item")


class Source(NamedTuple):
    file: str
    part: str | None = None
    without_stories: tuple[str, ...] = ()
    format: str | None = None
    preparation: Preparation | None = None


@dataclass(frozen=True)
class PairSplit:
    sources: tuple[Source, ...]
    format: str
    options: ReadOptions = NO_OPTIONS

    @staticmethod
    def open(data_path: Any, format: str = "auto", options: ReadOptions = NO_OPTIONS) -> "PairSplit":
        """`data_path` is a file, a folder, an object, or a list of those.

        An object has a `path`. Its `part`, "train" or "dev", is for a corpus that comes without a dev file;
        "odd" and "even" go by id. Its `without_stories` lists aNLI files, whose stories are left out of ROC.
        Its `format` overrides the reader's, and its `prepare` is a `Preparation` for each of its files.
        """
        if not (sources := tuple(_sources(data_path))):
            raise UserError("a data path is an empty list")
        return PairSplit(sources, format, options)

    def pairs(self, *, labelled: bool = False, quiet: bool = False) -> Iterator[Pair]:
        return at_least_one(self._pairs(labelled, quiet), self.sources[0].file)

    def _pairs(self, labelled: bool, quiet: bool) -> Iterator[Pair]:
        for source in self.sources:
            pairs = (pair for pair in self._read(source, labelled, quiet) if _is_in_part(pair, source))
            if source.preparation is None:
                yield from pairs
                continue
            counted = more_itertools.countable(pairs)
            prepared = source.preparation.apply(counted)
            if not quiet:
                logger.info("%s: prepared %d of %d pairs", source.file, len(prepared), counted.items_seen)
            yield from prepared

    def _read(self, source: Source, labelled: bool, quiet: bool) -> Iterator[Pair]:
        if source.format == story_pairs.FORMAT:
            return story_pairs.read_story_pairs(source.file, self.options)
        return read_pairs(
            source.file,
            source.format or self.format,
            labelled=labelled,
            keep_columns=False,
            options=self.options,
            left_out=Counter() if quiet else None,
            without_stories=_anli_stories(source.without_stories) if source.without_stories else None,
        )

    def indexed(self) -> tuple["IndexedSplit", Iterable[Pair]]:
        """The index, which takes a pass of its own, and the pairs. A pipe's pairs are held in memory."""
        if all(Path(source.file).is_file() for source in self.sources):
            return IndexedSplit(self), self.pairs()
        pairs = list(self.pairs(labelled=True))
        return IndexedSplit(self, pairs), pairs


class IndexedSplit:
    """All that expanding a batch needs to know of the whole split, so that no model reads a file."""

    def __init__(self, split: PairSplit, pairs: list[Pair] | None = None) -> None:
        self._split = split
        self._versions = tuple(Path(source.file).stat().st_mtime_ns for source in split.sources)
        self.fault: InputError | None = None
        """Why nothing can be learnt or scored, such as a row without a label. It can still be predicted."""
        try:
            self.negatives = NegativeSampler(pairs or split.pairs(labelled=True, quiet=True))
        except InputError as fault:
            self.fault = fault

    def __reduce__(self) -> tuple[Any, ...]:
        # Every batch from a loader's worker carries its split, and the index is too large to send each time.
        return _received, (self._split, self._versions)


@lru_cache(maxsize=4)
def _received(split: PairSplit, versions: object) -> IndexedSplit:
    return IndexedSplit(split)


def at_least_one(items: Iterable[_Item], path: str) -> Iterator[_Item]:
    """With nothing to validate on, the first epoch would pass for the best."""
    counted = more_itertools.countable(items)
    yield from counted
    if not counted.items_seen:
        raise InputError(path, None, "has no rows left by the data path's settings, such as its part")


def _anli_stories(files: tuple[str, ...]) -> AnliStories:
    for file in map(Path, files):
        if not file.exists():
            cause = "is needed to keep aNLI's evaluation stories out of ROC (CER_ROC=all keeps them in)"
            raise missing_data(file, cause)
    return AnliStories(files)


def _sources(data_path: Any) -> Iterator[Source]:
    if isinstance(data_path, list | tuple):
        yield from (source for item in data_path for source in _sources(item))
    elif isinstance(data_path, Mapping):
        given = dict(data_path)
        is_part_known = given.get("part") in (None, *PARTS, *_ID_PARTS)
        if "path" not in given or given.keys() - _OBJECT_KEYS or not is_part_known:
            raise UserError(
                'a data path that is an object needs "path", and takes "part": "train", "dev", "odd" or '
                '"even"; "without_stories": a list of aNLI files; "format"; and "prepare"'
            )
        anli_files = tuple(map(str, more_itertools.always_iterable(given.get("without_stories"))))
        settings = given.get("part"), anli_files, given.get("format"), _preparation(given.get("prepare"))
        yield from (Source(source.file, *settings) for source in _sources(given["path"]))
    else:
        files = data_files(data_path)
        named = {named_split(file.name): file.name for file in files}
        if "train" in named and (held_out := named.get("dev") or named.get("test")):
            cause = f"holds both {named['train']} and {held_out}, which would be read as one; name the files"
            raise InputError(data_path, None, cause)
        yield from (Source(str(file)) for file in files)


def _preparation(settings: Any) -> Preparation | None:
    try:
        given = dict(settings) if isinstance(settings, Mapping) else settings
        return None if settings is None else Preparation.model_validate(given)
    except ValidationError as error:
        raise UserError(f'a data path\'s "prepare" is wrong: {first_fault(error)}') from None


def data_files(name: str | os.PathLike[str]) -> list[Path]:
    """A file, or the files in a folder that are named like data."""
    path = Path(name).expanduser()
    if path.name in SPLIT_FILES:
        read_manifest(path.parent)  # Refuses a newer format.
    if path.is_dir():
        found = [file for file in sorted(path.iterdir()) if _is_data(file)]
        name_passed_over(path, found)
    else:
        found = [path] if path.exists() else []
    if not found:
        raise missing_data(path, "the folder holds no data files" if path.is_dir() else "no such file")
    return found


def name_passed_over(folder: Path, known: Collection[Path]) -> None:
    if others := [file.name for file in sorted(set(folder.iterdir()).difference(known)) if _is_visible(file)]:
        logger.warning("%s: did not read %s; to read one, give its own path", folder, ", ".join(others))


def _is_visible(file: Path) -> bool:
    # macOS and Excel leave hidden companions beside a file.
    return not file.name.startswith((".", "~$"))


def _is_data(file: Path) -> bool:
    return _is_visible(file) and bool(TABLE_NAME.fullmatch(file.name))


def _is_in_part(pair: Pair, source: Source) -> bool:
    if source.part is None:
        return True
    if source.part in PARTS:
        return part_of(pair) == source.part
    if not str(pair.id).isdecimal():
        raise InputError(source.file, None, f"has the id {pair.id!r}, which is neither odd nor even")
    return _ID_PARTS[int(pair.id) % 2] == source.part
