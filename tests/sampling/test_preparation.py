import json
import random
from collections import Counter

import pytest

from cer_plugin.errors import UserError
from cer_plugin.records import CAUSE, EFFECT, Pair
from cer_plugin.sampling.pair_split import PairSplit
from cer_plugin.sampling.preparation import Preparation
from cer_plugin.sampling.recasting import recast


def written(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def test_recasting_names_the_cause_and_the_effect_equally_often():
    pairs = [Pair("Ingrid missed the tram.", "She walked to her office.", CAUSE)] * 400
    rewritten = list(recast(pairs, random.Random(0)))
    openings = Counter((pair.sentence1.split()[0], pair.sentence2.split()[0]) for pair in rewritten)
    assert openings.keys() == {("The", "She"), ("She", "The")}
    assert min(openings.values()) > 160
    assert all(pair.sentence2.endswith(" walked to her office.") for pair in rewritten)


def test_recasting_leaves_no_name_to_mark_a_distractor():
    pairs = [
        Pair("Ingrid's tyre burst.", "She walked.", CAUSE, distractor="Omar sang."),
        Pair("Omar slipped.", "He fell.", CAUSE),
    ]
    assert next(recast(pairs, random.Random(0))).distractor.split()[0] in {"He", "The"}


def test_recasting_keeps_words_that_are_not_names():
    pairs = [
        Pair("Luckily he had a map.", "He got home.", CAUSE),
        Pair("Rain fell.", "He hid from the rain.", CAUSE),
        Pair("Copper conducts heat.", "The pan warmed.", CAUSE),
    ]
    assert list(recast(pairs, random.Random(0))) == pairs


def test_atomic_gets_people_and_the_past_tense():
    pair = Pair("PersonX loses PersonX's keys.", "PersonX is rude to PersonY.", CAUSE, source="atomic")
    rewritten = list(recast([pair] * 50, random.Random(0)))
    assert "I lost my keys." in {pair.sentence1 for pair in rewritten}
    assert all(" was rude to " in pair.sentence2 and "Person" not in pair.sentence2 for pair in rewritten)


def test_balancing_leaves_the_opening_word_no_better_than_chance():
    pairs = [Pair(f"The dam {n} broke.", f"It flooded {n} farms.", CAUSE) for n in range(90)]
    pairs += [Pair(f"The farm {n} flooded.", f"It rained {n} days.", EFFECT) for n in range(10)]
    kept = Preparation(rows=100, balance=True).apply(pairs)
    assert Counter(pair.label for pair in kept) == {CAUSE: 10, EFFECT: 10}


@pytest.mark.parametrize(("without", "kept"), [("thing", 3), (["thing", "saw something"], 2), (None, 5)])
def test_without_drops_whole_words(without, kept):
    texts = ["I was breathing.", "Clothing tore.", "I saw something.", "I saw the thing.", "Thing one fell."]
    pairs = [Pair("It was dark.", text, CAUSE) for text in texts]
    assert {pair.sentence2 for pair in Preparation(rows=9, without=without).apply(pairs)} == set(texts[:kept])


def test_a_neighbour_comes_from_the_same_document_and_plays_the_same_part():
    pairs = [Pair(f"cause {n}", f"effect {n}", CAUSE, document=str(n % 2)) for n in range(40)]
    distracted = [pair for pair in Preparation(rows=40, neighbours=True).apply(pairs) if pair.distractor]
    assert len(distracted) > 30
    for pair in distracted:
        part, number = pair.distractor.split()
        assert (part, int(number) % 2) == ("effect", int(pair.document))
        assert pair.distractor != pair.sentence2


def test_a_prepared_split_is_the_same_on_every_reading_and_says_what_it_kept(tmp_path, caplog):
    caplog.set_level("INFO")
    rows = [{"sentence1": "word " * (1 + n % 4), "sentence2": f"b{n}", "label": CAUSE} for n in range(80)]
    settings = {"rows": 10, "max_words": 2, "without": "b1"}
    split = PairSplit.open({"path": written(tmp_path / "a.jsonl", rows), "prepare": settings})
    pairs = list(split.pairs())
    assert pairs == list(split.pairs())
    assert all(len(pair.sentence1.split()) <= 2 and pair.sentence2 != "b1" for pair in pairs)
    assert "prepared 10 of 80 pairs" in caplog.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"rows": 5, "recats": True}, "recats: unknown key"), ({"rows": 0}, "rows: "), (3, "object")],
)
def test_a_wrong_preparation_is_named(tmp_path, settings, cause):
    with pytest.raises(UserError, match=cause):
        PairSplit.open({"path": written(tmp_path / "a.jsonl", []), "prepare": settings})


def test_odd_and_even_go_by_id(tmp_path):
    rows = [{"id": id, "sentence1": "a", "sentence2": "b"} for id in (2, "3", 4, 7, "x")]
    path = written(tmp_path / "a.jsonl", rows[:4])
    assert [pair.id for pair in PairSplit.open({"path": path, "part": "odd"}).pairs()] == ["3", 7]
    assert [pair.id for pair in PairSplit.open({"path": path, "part": "even"}).pairs()] == [2, 4]
    with pytest.raises(UserError, match="'x', which is neither odd nor even"):
        list(PairSplit.open({"path": written(tmp_path / "b.jsonl", rows), "part": "odd"}).pairs())


def test_an_anli_story_gives_two_pairs_once(tmp_path):
    story = {"obs1": "It froze.", "obs2": "I was late.", "hyp1": "I flew.", "hyp2": "I slid.", "label": 2}
    path = written(tmp_path / "a.jsonl", [story, story | {"hyp1": "I ran."}])
    pairs = list(PairSplit.open({"path": path, "format": "anli"}).pairs())
    assert [pair.cause_and_effect for pair in pairs] == [("It froze.", "I slid."), ("I slid.", "I was late.")]
    assert (
        pairs[1].rival.cause_and_effect
        == pairs[1].mirrored().rival.cause_and_effect
        == ("I flew.", "I was late.")
    )
