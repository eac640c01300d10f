"""The pairs that come with a label: four corpora, the scenarios, ATOMIC and mined pairs."""

import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.records import CAUSE, NO_RELATION, Pair
from cer_plugin.sampling.preparation import Preparation
from cer_plugin.sampling.recasting import recast
from cer_plugin.settings import corpus_file
from recipes.ready_models.corpora import CORPORA
from recipes.ready_models.examples import TRAINING_TOPICS, non_statements, scenario_examples, shuffled

_MOST_WORDS = 50
_MOST_MINED_WORDS = 18


def corpus(data: Path, name: str) -> list[Pair]:
    usable = {
        pair.cause_and_effect: replace(pair, source=name, id=None, document=None)
        for pair in CORPORA[name](data, held_out=False)
        if all(pair.cause_and_effect) and len(f"{pair.sentence1} {pair.sentence2}".split()) <= _MOST_WORDS
    }
    return shuffled(usable.values())


def reworded(pairs: list[Pair]) -> list[Pair]:
    """For a second reading, in which the sentence that names the person may be either."""
    return list(recast(pairs, random.Random(0)))


def scenarios() -> list[Pair]:
    return shuffled(
        Pair(
            item.first,
            item.second,
            CAUSE if item.kind == "causal" else NO_RELATION,
            document=f"{topic} {item.place}",
            source="scenarios",
        )
        for topic in TRAINING_TOPICS
        for item in (*scenario_examples(topic, whole=True), *non_statements(topic))
    )


def atomic(data: Path, count: int) -> list[Pair]:
    # An event with a blank reads "PersonX spends something".
    preparation = Preparation(rows=count, without=("something", "thing"), recast=True, balance=True)
    return preparation.apply(read_pairs(corpus_file(data, "atomic", "train"), "atomic", keep_columns=False))


def mined(files: Iterable[Path]) -> list[Pair]:
    pairs = [pair for file in files for pair in read_pairs(file, keep_columns=False)]
    preparation = Preparation(rows=len(pairs), max_words=_MOST_MINED_WORDS)
    return [replace(pair, source="mined") for pair in preparation.apply(pairs)]
