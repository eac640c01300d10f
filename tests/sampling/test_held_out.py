import json

from cer_plugin.formats.choice_files import read_questions
from cer_plugin.records import CAUSE, EFFECT, Pair
from cer_plugin.sampling.held_out import part_of
from cer_plugin.sampling.pair_split import PairSplit

DAYS = range(400)


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def held_out_questions(path):
    held_out = {question.id for question in read_questions(path) if part_of(question) == "dev"}
    assert 8 < len(held_out) < 40
    return held_out


def held_out_pairs(path, **settings):
    return list(PairSplit.open({"path": path, "part": "dev", **settings}).pairs())


def test_a_story_is_held_out_as_a_question_as_pairs_and_in_roc(save):
    stories = [
        (f"It froze on day {n}.", "I left.", f"I slid {n} feet.", "I sat.", "I was late.") for n in DAYS
    ]
    anli = save(
        lines(
            {"id": n, "obs1": story[0], "obs2": story[4], "hyp1": story[2], "hyp2": "I flew.", "label": 1}
            for n, story in enumerate(stories)
        )
    )
    roc = save(
        lines(
            {"storyid": n, **{f"sentence{place}": text.upper() for place, text in enumerate(story, 1)}}
            for n, story in enumerate(stories)
        ),
        "roc.jsonl",
    )
    expected = held_out_questions(anli)
    assert {int(pair.sentence2.split()[2]) for pair in held_out_pairs(anli, format="anli")} == expected
    assert {int(pair.id) for pair in held_out_pairs(roc)} == expected


def test_a_premise_is_held_out_as_a_question_and_as_a_pair(save):
    question = {
        "ask-for": "effect",
        "hypothesis1": "A pipe burst.",
        "hypothesis2": "A bird sang.",
        "label": 0,
    }
    path = save(lines({"id": n, "premise": f"It froze on day {n}.", **question} for n in DAYS))
    assert {pair.id for pair in held_out_pairs(path)} == held_out_questions(path)


def test_a_pair_and_its_mirror_in_another_spelling_are_in_one_part():
    parts = [part_of(Pair(f"It froze {n}.", f"a pipe burst {n}", CAUSE)) for n in DAYS]
    assert "dev" in parts
    assert parts == [part_of(Pair(f"A pipe burst {n}!", f"it froze {n}", EFFECT)) for n in DAYS]
