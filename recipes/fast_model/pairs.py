"""Writes the student's three files: labelled pairs, pairs for the teacher, and pairs to validate on."""

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cer_plugin.files.outputs import open_atomic
from cer_plugin.records import Pair
from cer_plugin.sampling.held_out import part_of
from recipes.fast_model import labelled, unlabelled
from recipes.ready_models.examples import held_out_keys, keys_of, shuffled

# How often the student reads each corpus. ATOMIC and the mined pairs are many, so none is read twice.
_READINGS = {"ecare": 2, "delta": 2, "wikiwhy": 2, "cnc": 3, "scenarios": 2}
_ATOMIC_PAIRS = 14_000
_MINED_PAIRS = 10_000
_DEV_POOL = 6000
"""Of each source, one in twenty of its first this many pairs is validated on."""
_COLUMNS = ("sentence1", "sentence2", "label", "source", "reversed", "distractor")


def write_pairs(data: Path, texts: Sequence[Path], mined: Path, teacher_pairs: int, folder: Path) -> None:
    """Each file is in random order, so that its first rows are a fair sample of it."""
    sources = {name: labelled.corpus(data, name) for name in _READINGS if name != "scenarios"}
    sources |= {"scenarios": labelled.scenarios(), "atomic": labelled.atomic(data, _ATOMIC_PAIRS)}
    sources["mined"] = labelled.mined(sorted(mined.glob("pairs/*.jsonl")))
    usable = _without(held_out_keys(data))
    dev = usable(pair for pairs in sources.values() for pair in pairs[:_DEV_POOL] if part_of(pair) == "dev")
    trainable = _without(held_out_keys(data) | {key for pair in dev for key in keys_of(pair)})
    sources = {name: trainable(pairs) for name, pairs in sources.items()}

    spare = [pair for pair in sources["mined"][_MINED_PAIRS:] if unlabelled.is_short(pair)]
    del sources["mined"][_MINED_PAIRS:]
    everyday = shuffled(pair for name in ("ecare", "delta", "atomic") for pair in sources[name])
    share = teacher_pairs * 2 // 5
    asked = [
        *(pair for text in texts for pair in unlabelled.text_neighbours(text, share // len(texts))),
        *unlabelled.cosine_neighbours(list(filter(unlabelled.is_short, everyday))[: 2 * share])[:share],
        *(replace(pair, label=None) for pair in spare[: teacher_pairs - 2 * share]),
    ]
    readings = [
        labelled.reworded(pairs) if reading else pairs
        for name, pairs in sources.items()
        for reading in range(_READINGS.get(name, 1))
    ]
    _write(shuffled(trainable(asked)), folder / "unlabelled.jsonl")
    _write(shuffled(itertools.chain(*readings)), folder / "labelled.jsonl")
    _write(dev, folder / "dev.jsonl")


def _without(keys: set[str]) -> Callable[[Iterable[Pair]], list[Pair]]:
    return lambda pairs: [pair for pair in pairs if keys.isdisjoint(keys_of(pair))]


def _write(pairs: Iterable[Pair], path: Path) -> None:
    with open_atomic(path) as file:
        for pair in pairs:
            print(json.dumps({name: value for name in _COLUMNS if (value := getattr(pair, name))}), file=file)
