import itertools
import json
from collections import Counter

import pytest

from cer_plugin.errors import InputError
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.formats.roc import IN_ANLI, AnliStories
from cer_plugin.records import CAUSE, Pair

ID = "00000000-1111-2222-3333-444444444444"
OPENING = ("Ben had a kite.", "It tore.", "He sewed it.", "The wind rose.")
RIGHT, WRONG = "It flew.", "He ate it."
STORIES = "storyid,storytitle,sentence1,sentence2,sentence3,sentence4,sentence5\n" + ",".join(
    [ID, "Kite", *OPENING, RIGHT]
)


def cloze(*last_cells):
    header = ["InputStoryid", *(f"InputSentence{n}" for n in range(1, 5))]
    header += ["RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2", "AnswerRightEnding"][: len(last_cells)]
    return ",".join(header) + "\n" + ",".join([ID, *OPENING, *last_cells])


@pytest.mark.parametrize("format", ["auto", "roc"])
@pytest.mark.parametrize("content", [STORIES, cloze(RIGHT, WRONG, "1"), cloze(WRONG, RIGHT, "2.0")])
def test_adjacent_sentences_up_to_the_right_ending(save, content, format):
    assert list(read_pairs(save(content), format)) == [
        Pair(*sentences, CAUSE, ID, f"{OPENING[0]} {RIGHT}", "roc")
        for sentences in itertools.pairwise([*OPENING, RIGHT])
    ]


def test_without_answers_no_ending_is_guessed(save):
    path, left_out = save(cloze(RIGHT, WRONG)), Counter()
    assert len(list(read_pairs(path, left_out=left_out))) == 3 and left_out.total() == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (cloze(RIGHT, WRONG, "0"), "line 2: unknown AnswerRightEnding '0'"),
        (cloze(RIGHT, WRONG, ""), "line 2: 'AnswerRightEnding' is empty"),
        (STORIES.replace("It tore.", ""), "line 2: 'sentence2' is empty"),
        (STORIES.replace("sentence5", "last"), "no column 'sentence5'"),
    ],
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs(save(content), "roc"))


@pytest.mark.parametrize(
    ("item", "dropped"),
    [
        ({"story_id": f"{ID}1", "obs1": "Reworded.", "obs2": "Also reworded."}, True),
        ({"obs1": "ben had a kite", "obs2": "It flew!"}, True),
        ({"obs1": OPENING[0], "obs2": WRONG}, True),
        ({"story_id": "another", "obs1": OPENING[0], "obs2": "He sold it."}, False),
    ],
)
def test_stories_of_anli_are_dropped_and_counted(save, item, dropped):
    anli, left_out = AnliStories([save(json.dumps(item), "dev.jsonl")]), Counter()
    pairs = list(read_pairs(save(cloze(RIGHT, WRONG, "1")), left_out=left_out, without_stories=anli))
    assert (len(pairs), left_out) == ((0, {IN_ANLI: 1}) if dropped else (4, {}))


def test_copes_stories_are_read_less_those_in_anli(save):
    stories = [[*OPENING, RIGHT], ["Al fell!.", "He cried."]]
    copes = save("\n".join(json.dumps({"story": story, "cause_idx": [0]}) for story in stories), "COPES.json")
    anli = AnliStories([save(json.dumps({"obs1": OPENING[0], "obs2": RIGHT}), "dev.jsonl")])
    (pair,) = read_pairs(copes, without_stories=anli)
    assert (pair.sentence1, pair.sentence2, pair.label) == ("Al fell!", "He cried.", CAUSE)
    with pytest.raises(InputError, match="must be a list of two or more sentences"):
        list(read_pairs(save(json.dumps({"story": "Al fell.", "cause_idx": [0]}))))
