"""The bundled sample is well formed, and one sentence alone does not reveal which side is the cause."""

import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

PAIRS = Path(__file__).resolve().parents[1] / "training_config" / "sample" / "pairs"
SIZES = {"train": 560, "dev": 80, "test": 80}
CHANCE_LOW, CHANCE_HIGH = 0.42, 0.58


def read(*splits):
    texts = [(PAIRS / f"{split}.jsonl").read_text(encoding="utf-8") for split in splits]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def sentences(rows):
    return {row[key].lower() for row in rows for key in ("sentence1", "sentence2")}


def causes_and_effects(rows):
    causes = [row["sentence1" if row["label"] == "isCauseOf" else "sentence2"] for row in rows]
    effects = [row["sentence2" if row["label"] == "isCauseOf" else "sentence1"] for row in rows]
    return np.array(causes), np.array(effects)


def accuracy(margins):
    """Share of pairs whose cause outscores its effect; a tie counts as a coin toss."""
    return (np.sign(margins).mean() + 1) / 2


@pytest.mark.parametrize("split", SIZES)
def test_size_and_label_balance(split):
    half = SIZES[split] // 2
    assert Counter(row["label"] for row in read(split)) == {"isCauseOf": half, "isEffectOf": half}


@pytest.mark.parametrize("split", SIZES)
def test_fields_and_source(split):
    for number, row in enumerate(read(split), start=1):
        assert set(row) == {"id", "sentence1", "sentence2", "label", "document", "source"}
        assert all(value.strip() for value in row.values())
        assert row["id"] == f"{split}-{number:03d}"
        assert row["source"] == "model-written sample"


@pytest.mark.parametrize("first, second", list(combinations(SIZES, 2)))
def test_splits_share_no_sentence_or_document(first, second):
    left, right = read(first), read(second)
    assert not sentences(left) & sentences(right)
    assert not {row["document"] for row in left} & {row["document"] for row in right}


def test_no_pair_or_mirror_appears_twice():
    pairs = Counter(frozenset(sentences([row])) for row in read(*SIZES))
    assert [pair for pair, count in pairs.items() if count > 1 or len(pair) != 2] == []


def test_bag_of_words_cannot_pick_the_cause():
    rows = read(*SIZES)
    causes, effects = causes_and_effects(rows)
    margins = np.zeros(len(rows))
    for fit, held_out in GroupKFold(n_splits=10).split(causes, groups=[row["document"] for row in rows]):
        probe = make_pipeline(CountVectorizer(token_pattern=r"\w+"), LogisticRegression(max_iter=1000))
        probe.fit([*causes[fit], *effects[fit]], [1] * len(fit) + [0] * len(fit))
        score = probe.decision_function
        margins[held_out] = score(causes[held_out]) - score(effects[held_out])
    assert CHANCE_LOW <= accuracy(margins) <= CHANCE_HIGH


@pytest.mark.parametrize("length", [len, lambda text: len(text.split())], ids=["characters", "words"])
def test_length_cannot_pick_the_cause(length):
    causes, effects = causes_and_effects(read(*SIZES))
    margins = [length(cause) - length(effect) for cause, effect in zip(causes, effects, strict=True)]
    assert CHANCE_LOW <= accuracy(margins) <= CHANCE_HIGH
