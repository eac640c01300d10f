from cer_plugin.records import CAUSE, NO_RELATION, Pair
from cer_plugin.sampling import negatives
from cer_plugin.sampling.negatives import NegativeSampler


def pairs(count, source="a"):
    return [Pair(f"Cause {source}{n}.", f"Effect {source}{n}.", CAUSE, source=source) for n in range(count)]


def test_negatives_keep_the_first_sentence_the_source_and_the_role():
    own, other = pairs(200), pairs(200, "b")
    sampler = NegativeSampler([*own[:100], *(pair.mirrored() for pair in own[100:]), *other])
    for pair, role in [(own[0], "Effect a"), (own[0].mirrored(), "Cause a")]:
        drawn = sampler.draw(pair, 5, seed=0, nearby=other)
        assert len(set(drawn)) == 5
        assert all(row == Pair(pair.sentence1, row.sentence2, NO_RELATION, source="a") for row in drawn)
        assert all(row.sentence2.startswith(role) for row in drawn)


def test_a_known_positive_in_any_order_or_case_is_never_drawn():
    rows = [*pairs(3), Pair("effect a1", "CAUSE a0.", CAUSE, source="b")]
    assert [row.sentence2 for row in NegativeSampler(rows).draw(rows[0], 9, seed=0)] == ["Effect a2."]


def test_the_seed_decides_and_nearby_partners_come_first():
    rows = pairs(200)
    draw = NegativeSampler(rows).draw
    assert (
        draw(rows[0], 3, seed=1) == NegativeSampler(rows).draw(rows[0], 3, seed=1) != draw(rows[0], 3, seed=2)
    )
    assert draw(rows[0], 1, seed=1, nearby=rows)[0].sentence2 == "Effect a1."


def test_the_pool_is_a_bounded_sample_of_the_whole_split(monkeypatch):
    monkeypatch.setattr(negatives, "_POOL_SIZE", 20)
    rows = pairs(1000)
    drawn = NegativeSampler(rows).draw(Pair("New.", "Newer.", CAUSE, source="a"), 100, seed=0)
    assert len(drawn) == 20 and max(int(row.sentence2[8:-1]) for row in drawn) > 500
