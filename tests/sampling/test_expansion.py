import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.errors import InputError
from cer_plugin.records import CAUSE, EFFECT, MIRROR, NO_RELATION, Pair
from cer_plugin.sampling.expansion import Augmentation, expand_batch

PAIRS = Path(__file__).parents[2] / "fixtures" / "pairs.jsonl"


def read(path=PAIRS):
    return [instance["pairs"] for instance in PairReader().read(path)]


def extra(rows, seed=0, *, in_batch=False, **settings):
    step_seed = 1 if in_batch else None
    return expand_batch(rows, Augmentation(**settings), seed=seed, step_seed=step_seed).targets[len(rows) :]


def sentences(pair):
    return frozenset((pair.sentence1, pair.sentence2))


def test_a_reversed_pair_swaps_its_sentences_and_its_label():
    rows = read()
    assert [
        (pair.sentence2, pair.sentence1, MIRROR[pair.label], pair.reversed)
        for pair in extra(rows, negatives=0)
    ] == [(row.pair.sentence1, row.pair.sentence2, row.pair.label, True) for row in rows]


@pytest.mark.parametrize("in_batch", [True, False])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_negatives_come_in_the_asked_number_and_are_never_known_pairs(count, in_batch):
    rows = read()
    negatives = extra(rows, in_batch=in_batch, reverse=False, negatives=count)
    assert [pair.label for pair in negatives] == [NO_RELATION] * 16 * count
    assert not set(map(sentences, negatives)) & {sentences(row.pair) for row in rows}


def test_training_negatives_need_no_sentence_from_outside_the_batch():
    batch = read()[:4]
    known = {sentence for row in batch for sentence in sentences(row.pair)}
    assert all(sentences(pair) <= known for pair in extra(batch, in_batch=True))


def test_a_batch_of_one_still_gets_its_negative():
    assert [pair.label for pair in extra(read()[:1], in_batch=True, reverse=False)] == [NO_RELATION]


def test_evaluation_negatives_depend_on_the_seed_and_not_on_the_batch():
    rows = read()
    assert extra(rows) == [pair for row in rows for pair in extra([row])]
    assert extra(rows) != extra(rows, seed=1)


def test_negatives_come_in_both_orders_when_positives_do():
    negatives = [pair for pair in extra(read(), negatives=4) if pair.label == NO_RELATION]
    assert 16 < sum(pair.reversed for pair in negatives) < 48


def test_fixed_negatives_depend_on_neither_the_step_nor_the_batch():
    def added(batch, step, fixed):
        return expand_batch(batch, Augmentation(fixed=fixed), step_seed=step).targets[len(batch) :]

    rows = read()
    assert added(rows, 1, True) == [
        pair for step, row in enumerate(rows) for pair in added([row], step, True)
    ]
    assert added(rows, 1, False) != added(rows, 2, False)


def written(save, pairs):
    names = ("sentence1", "sentence2", "label", "reversed", "source")
    return save("\n".join(json.dumps({name: getattr(pair, name) for name in names}) for pair in pairs))


CAUSAL = [Pair(f"Cause {n}.", f"Effect {n}.", CAUSE) for n in range(200)]
UNRELATED = [Pair(f"This {n}.", f"That {n}.", NO_RELATION) for n in range(300)]


@pytest.mark.parametrize(
    ("pairs", "negatives"),
    [
        (CAUSAL + UNRELATED[:1], pytest.approx(200, abs=3)),
        (CAUSAL + UNRELATED[:100], pytest.approx(200, abs=20)),
        (CAUSAL + UNRELATED, 300),
        (CAUSAL + [replace(pair, source="other") for pair in UNRELATED], 500),
        ([CAUSAL[0].mirrored(), *CAUSAL[1:]], 200),
        ([CAUSAL[0].mirrored(), *CAUSAL], 200),
        (CAUSAL + [pair.mirrored() for pair in CAUSAL] + UNRELATED[:200], 200),
    ],
)
def test_a_split_gets_just_the_mirrors_and_negatives_that_it_lacks(pairs, negatives, save):
    targets = expand_batch(read(written(save, pairs)), Augmentation()).targets
    assert Counter(pair.label for pair in targets) == {CAUSE: 200, EFFECT: 200, NO_RELATION: negatives}


def test_a_distractor_is_a_negative_unless_the_split_relates_it():
    wrong, right = (Pair("a", "b", CAUSE, distractor=text) for text in "xc")
    batch = [PairField(pair) for pair in (wrong, right, Pair("a", "c", CAUSE))]
    assert extra(batch, reverse=False, negatives=0, distractors=True) == [Pair("a", "x", NO_RELATION)]


def test_expanding_needs_no_file(save):
    path = written(save, CAUSAL)
    rows = read(path)
    path.unlink()
    assert len(extra(rows[:1])) == 2


def test_a_row_without_a_label_is_named_from_any_batch(save):
    rows = read(written(save, [*CAUSAL[:2], Pair("This.", "That.")]))
    with pytest.raises(InputError, match="line 3: 'label'"):
        extra(rows[:1])
