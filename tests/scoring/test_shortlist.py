import json
import random

import numpy as np
import pandas as pd
import pytest

from cer_plugin import CausalScorer
from cer_plugin.cli import main
from cer_plugin.errors import UserError
from cer_plugin.nn.connective.similarity import SimilarityWitness
from cer_plugin.scoring import shortlist
from cer_plugin.scoring.inputs import TextTooLongError
from cer_plugin.scoring.rarity import among

TEXT = "The dam broke."
CANDIDATES = [
    f"The {thing} {verb}."
    for thing in ("road", "bus", "shop", "river")
    for verb in ("froze", "closed", "rose")
]


@pytest.fixture(scope="module")
def ready(connective_archive):
    return CausalScorer.load(connective_archive, progress=False)


def test_the_nearest_are_scored_and_the_rest_follow_by_nearness(ready):
    vectors = ready.network.witnesses["similarity_model"].embed([TEXT, *CANDIDATES])
    nearest = (vectors[1:] @ vectors[0]).argsort(descending=True).tolist()
    scores = ready.score([(TEXT, other) for other in CANDIDATES])[:, 0]
    ranked = ready.rank(TEXT, CANDIDATES, shortlist=4)
    assert [item.index for item in ranked] == sorted(nearest[:4], key=lambda at: -scores[at]) + nearest[4:]
    assert [item.scored for item in ranked] == [True] * 4 + [False] * 8
    assert [item.score for item in ranked] == pytest.approx(
        [*sorted(scores[nearest[:4]])[::-1], *[0] * 8], abs=1e-5
    )


@pytest.mark.parametrize(("options", "count"), [({}, 3), ({"top_k": 5}, 5), ({"shortlist": 0}, 12)])
def test_only_a_long_list_gets_a_shortlist_by_default(ready, scorer, monkeypatch, options, count):
    assert all(item.scored for item in ready.rank(TEXT, CANDIDATES))
    monkeypatch.setattr(shortlist, "MOST_SCORED_BY_DEFAULT", 10)
    monkeypatch.setattr(shortlist, "DEFAULT_SHORTLIST", 3)
    assert sum(item.scored for item in ready.rank(TEXT, CANDIDATES, **options)) == count
    assert all(item.scored for item in scorer.rank(TEXT, CANDIDATES, **options))


@pytest.mark.parametrize("size", [0, 5])
def test_the_order_of_the_candidates_changes_nothing(ready, size):
    # The model reads a sentence with and without its full stop alike, so these tie.
    given = [*CANDIDATES, *(text[:-1] for text in CANDIDATES), CANDIDATES[0]]
    rankings = set()
    for container in (list, np.array, pd.Series):
        random.Random(0).shuffle(given)
        ranked = ready.rank(TEXT, container(given), shortlist=size)
        assert sorted((item.index, item.text) for item in ranked) == list(enumerate(given))
        rankings.add(tuple((item.text, item.score, item.scored) for item in ranked))
    assert len(rankings) == 1


def test_a_second_query_embeds_only_itself(ready, monkeypatch):
    ready.rank(TEXT, CANDIDATES, shortlist=2)
    embed, calls = SimilarityWitness.embed, []
    monkeypatch.setattr(
        SimilarityWitness, "embed", lambda self, texts: calls.append(len(texts)) or embed(self, texts)
    )
    ready.rank("It snowed.", CANDIDATES, shortlist=2)
    assert calls == [1, 3]  # The query, and then the shortlist's pairs.


def test_a_candidate_past_the_window_is_not_dropped_unread(ready):
    given = ["The road froze. " * 400, *CANDIDATES]
    with pytest.raises(TextTooLongError, match=r"candidates\[0\]") as caught:
        ready.rank(TEXT, given, shortlist=1)
    assert caught.value.index == 0
    assert [item.index for item in ready.rank(TEXT, given, shortlist=1, truncate=True) if item.truncated] == [
        0
    ]


def test_a_model_with_no_embedding_borrows_one(pair_archive, tiny_bert, monkeypatch):
    monkeypatch.setattr(
        shortlist, "load_embedder", lambda _: SimilarityWitness.from_pretrained(str(tiny_bert))
    )
    assert (
        sum(item.scored for item in CausalScorer.load(pair_archive).rank(TEXT, CANDIDATES, shortlist=4)) == 4
    )


def test_a_tables_other_columns_come_back(ready, connective_archive, save, capsys):
    table = save(
        "Case ID,Text,score\n" + "".join(f"c{at},{text},x\n" for at, text in enumerate(CANDIDATES)), "c.csv"
    )
    ranked = ready.rank(TEXT, table, shortlist=2)
    assert [item.columns for item in ranked] == [
        {"Case ID": f"c{item.index}", "score": "x"} for item in ranked
    ]
    assert (
        main(
            ["rank", str(connective_archive), TEXT, "--candidates", str(table), "--shortlist", "2", "--json"]
        )
        == 0
    )
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(row["Case ID"], row["input_score"], row["scored"]) for row in rows] == [
        (f"c{item.index}", "x", item.scored) for item in ranked
    ]


def test_progress_is_reported_and_can_stop_the_work(ready):
    reports = []
    ready.rank(TEXT, CANDIDATES, shortlist=4, progress=lambda *report: reports.append(report))
    assert reports == [(12, 12), (4, 4)]
    with pytest.raises(ZeroDivisionError):
        ready.rank(TEXT, CANDIDATES, progress=lambda done, total: done / 0)


def test_fast_shortlists_by_its_own_states(tiny_fast, monkeypatch):
    monkeypatch.setattr(shortlist, "load_embedder", None)
    monkeypatch.setattr(shortlist, "MOST_CHEAP_PAIRS_BY_DEFAULT", 10)
    monkeypatch.setattr(shortlist, "DEFAULT_SHORTLIST", 3)
    fast = CausalScorer.load(tiny_fast, "cpu")
    encoder = fast.network.encoder
    means = [states.mean(0) for states in encoder.encode(encoder.tokenizer([TEXT, *CANDIDATES])).split()]
    nearest = np.argsort([-(mean @ means[0] / mean.norm()).item() for mean in means[1:]]).tolist()
    ranked = fast.rank(TEXT, CANDIDATES)
    assert {item.index for item in ranked if item.scored} == set(nearest[:3])
    assert [item.index for item in ranked[3:]] == nearest[3:]


def test_a_list_that_was_changed_in_place_is_read_again(scorer):
    given = list(CANDIDATES)
    scorer.rank(TEXT, given)
    given[3] = "Go."
    assert {item.index: item.text for item in scorer.rank(TEXT, given)} == dict(enumerate(given))
    given[3] = pd.NA
    with pytest.raises(UserError, match=r"candidates\[3\] must be text"):
        scorer.rank(TEXT, given)


def test_in_a_long_list_a_sure_link_beats_a_sure_direction():
    rows = np.array([[0.69, 0.30, 0.01], [0.80, 0.05, 0.15]], np.float32)
    np.testing.assert_array_equal(among(20, rows), rows[:, 0])
    np.testing.assert_allclose(among(200, rows), [0.069 / 0.109, 0.080 / 0.235], rtol=1e-5)
    np.testing.assert_array_equal(among(1000, rows), among(10**6, rows))


def test_fast_counts_every_distinct_candidate_and_not_only_its_shortlist(tiny_fast):
    scorer, candidates = CausalScorer.load(tiny_fast), [f"Bus {number} came late." for number in range(60)]
    (best,) = scorer.rank("The road froze.", candidates * 2, top_k=1, shortlist=5)
    assert best.score == pytest.approx(among(60, scorer.score([("The road froze.", best.text)]))[0], abs=1e-4)
