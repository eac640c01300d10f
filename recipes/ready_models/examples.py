"""The pairs that the heads are fitted on: true ones, cause first, and five kinds that are not."""

import hashlib
import json
import random
import string
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.records import Pair
from cer_plugin.sampling.keys import sentence_key
from recipes.ready_models.corpora import CORPORA

SCENARIOS = Path(__file__).with_name("scenarios")
TEST_TOPICS = ("law", "transport")
"""Never fitted on, nor used to choose a setting."""
TRAINING_TOPICS = sorted({file.stem for file in SCENARIOS.glob("*.jsonl")}.difference(TEST_TOPICS))

# For each corpus: how many pairs, and one in how many of them also gives an unrelated pair.
_AMOUNTS = {"ecare": (900, 4), "delta": (450, 2), "wikiwhy": (400, 4), "cnc": (600, 2)}
_MOST_WORDS = 45


@dataclass(frozen=True)
class Example:
    first: str
    second: str
    kind: str
    """causal, unrelated, unlikely, same_topic, same_cause or paraphrase."""
    domain: str
    place: float
    """From 0 to 1. Examples made from one item share it, so a cut at any place keeps them together."""


def training_examples(data: Path) -> list[Example]:
    """No sentence here is in a held-out part of any of the corpora."""
    held_out = held_out_keys(data)
    examples: list[Example] = []
    for domain, read in CORPORA.items():
        usable = {
            pair.cause_and_effect[0]: pair
            for pair in read(data, held_out=False)
            if held_out.isdisjoint(keys_of(pair))
            and all(pair.cause_and_effect)
            and len(f"{pair.sentence1} {pair.sentence2}".split()) <= _MOST_WORDS
        }
        count, step = _AMOUNTS[domain]
        examples += corpus_examples(shuffled(usable.values())[:count], domain, step)
    for topic in TRAINING_TOPICS:
        examples += [*scenario_examples(topic), *non_statements(topic)]
    return examples


def held_out_keys(data: Path) -> set[str]:
    return {key for read in CORPORA.values() for pair in read(data, held_out=True) for key in keys_of(pair)}


def shuffled(pairs: Iterable[Pair]) -> list[Pair]:
    """In an order that does not change when pairs are added or removed."""
    return sorted(
        pairs, key=lambda pair: hashlib.sha256(f"{pair.sentence1}{pair.sentence2}".encode()).digest()
    )


def corpus_examples(pairs: list[Pair], domain: str, unrelated_step: int) -> Iterator[Example]:
    for index, pair in enumerate(pairs):
        place = index / len(pairs)
        cause, effect = pair.cause_and_effect
        yield Example(cause, effect, "causal", domain, place)
        if pair.rival:
            yield Example(*pair.rival.cause_and_effect, "unlikely", domain, place)
        if index % unrelated_step == 0:
            yield Example(cause, pairs[index - 1].cause_and_effect[1], "unrelated", domain, place)


def scenario_examples(topic: str, *, whole: bool = False) -> Iterator[Example]:
    """Unless `whole`, the kinds that are quick to learn are taken from only some of the scenarios."""
    rows = [json.loads(line) for line in (SCENARIOS / f"{topic}.jsonl").read_bytes().splitlines()]
    random.Random(0).shuffle(rows)
    for index, row in enumerate(rows):
        row["other_effect"] = rows[index - 1]["effect"]
        for first, second, kind, step in (
            ("cause", "effect", "causal", 1),
            ("effect", "consequence", "causal", 1),
            ("cause", "side_effect", "causal", 2),
            ("cause", "unlikely", "unlikely", 1),
            ("effect", "same_topic", "same_topic", 1),
            ("effect", "side_effect", "same_cause", 1),
            ("effect", "paraphrase", "paraphrase", 3),
            ("cause", "other_effect", "unrelated", 3),
        ):
            if whole or index % step == 0:
                yield Example(row[first], row[second], kind, topic, index / len(rows))


def non_statements(topic: str) -> Iterator[Example]:
    """What users' tables hold and the corpora do not: repeats, and cells that state nothing."""
    generator = random.Random(topic)
    sentences = [example.first for example in scenario_examples(topic) if example.kind == "causal"]
    words = " ".join(sentences).split()

    def letters(most: int) -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=generator.randint(1, most)))

    cells: list[Callable[[], str]] = [
        lambda: str(generator.randrange(10 ** generator.randint(1, 5))),
        lambda: f"{generator.randrange(24)}:{generator.randrange(60):02}",
        lambda: f"{generator.choice(['Step', 'Figure', 'Section', 'Item'])} {generator.randrange(20)}",
        lambda: f"{letters(3).upper()}-{generator.randrange(10_000)}",
        lambda: " ".join(letters(6) for _ in range(generator.randint(1, 3))),
        lambda: letters(1),
        lambda: generator.choice(words),
    ]
    for cell in cells:
        yield Example(cell(), cell(), "same_topic", topic, generator.random())
    for cell in generator.sample(cells, 2):
        yield Example(cell(), generator.choice(sentences), "unrelated", topic, generator.random())
    for sentence in generator.sample(sentences, 5):
        yield Example(sentence, sentence, "paraphrase", topic, generator.random())


def keys_of(pair: Pair) -> list[str]:
    return [sentence_key(text) for text in (pair.sentence1, pair.sentence2, pair.distractor) if text]
