import json
from collections import Counter
from pathlib import Path

import pytest

from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.models.augmentation import Augmentation
from cer_plugin.records import MIRROR, NO_RELATION

PAIRS = Path(__file__).parents[3] / "fixtures" / "pairs.jsonl"


def read(path=PAIRS):
    return [instance["pairs"] for instance in PairReader().read(path)]


def extra(rows, seed=0, *, in_batch=False, **settings):
    return list(Augmentation(**settings).extra_pairs(rows, seed, in_batch=in_batch))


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


@pytest.mark.parametrize(
    ("cells", "added"),
    [({"label": NO_RELATION}, {"causal": 16}), ({"label": "isCauseOf", "reversed": True}, {"negative": 17})],
)
def test_a_file_that_holds_a_kind_of_row_gets_no_more_of_it(cells, added, tmp_path):
    path = tmp_path / "pairs.jsonl"
    row = {"sentence1": "The bell rang.", "sentence2": "The ice melted.", **cells}
    path.write_text(PAIRS.read_text(encoding="utf-8") + json.dumps(row), encoding="utf-8")
    assert (
        Counter("negative" if pair.label == NO_RELATION else "causal" for pair in extra(read(path))) == added
    )
