import json
from collections import Counter

import pytest

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.formats.choice_files import read_questions
from cer_plugin.formats.pair_files import read_pairs, read_unlabelled_pairs
from cer_plugin.records import CAUSE, EFFECT, NO_RELATION, Pair

ECARE = {"index": 3, "premise": "Ice formed.", "hypothesis1": "Ann slid.", "hypothesis2": "It froze."}
SUPERGLUE = {"idx": 3, "premise": "Ice formed.", "choice1": "Ann slid.", "choice2": "It froze."}
COPA = """<!DOCTYPE copa-corpus SYSTEM "copa.dtd"><copa-corpus>
<item id="3" asks-for="{}" most-plausible-alternative="{}"><p>Ice formed.</p><a1>Ann slid.</a1>
<a2>It froze.</a2></item></copa-corpus>"""


def test_every_field_of_a_pair(save):
    path = save(
        "ID,Sentence 1,sentence_2,Label,document,source,marker,reversed\n7,A.,B.,IS_CAUSE_OF,d,s,so,TRUE"
    )
    (pair,) = read_pairs(path)
    assert pair == Pair("A.", "B.", CAUSE, "7", "d", "s", "so", reversed=True)
    assert pair.mirrored() == Pair("B.", "A.", EFFECT, "7", "d", "s", "so", reversed=False)
    assert pair.cause_and_effect == pair.mirrored().cause_and_effect == ("A.", "B.")


def test_labels_are_optional_until_they_are_needed(save):
    path = save("sentence1,sentence2,label\nA.,B.,isCauseOf\nC.,D.,")
    assert [pair.label for pair in read_pairs(path)] == [CAUSE, None]
    with pytest.raises(InputError, match="line 3: 'label' is empty"):
        list(read_pairs(path, labelled=True))


def test_a_foreign_label_stops_all_but_prediction(save):
    path = save("sentence1,sentence2,label\nA.,B.,entailment")
    assert list(read_unlabelled_pairs(path)) == [Pair("A.", "B.")]
    with pytest.raises(InputError, match="line 2: unknown label 'entailment'"):
        list(read_pairs(path))


@pytest.mark.parametrize(
    ("asks_for", "answer", "second", "label"),
    [("effect", 0, "Ann slid.", CAUSE), ("cause", 1, "It froze.", EFFECT)],
)
def test_a_choice_gives_its_right_alternative_in_each_numbering(save, asks_for, answer, second, label):
    for content, source in [
        (json.dumps(ECARE | {"ask-for": asks_for, "label": answer}), "ecare"),
        (json.dumps(SUPERGLUE | {"question": asks_for, "label": answer}), "copa"),
        (COPA.format(asks_for, answer + 1), "copa"),
    ]:
        (pair,) = read_pairs(save(content))
        assert pair == Pair("Ice formed.", second, label, id=pair.id, source=source) and int(pair.id) == 3


@pytest.mark.parametrize(
    ("content", "format", "message"),
    [
        (COPA.format("cause", 0), "auto", "line 2: unknown most-plausible-alternative '0'"),
        (json.dumps(ECARE | {"ask-for": "cause"}), "auto", "right alternative is not known"),
        (json.dumps(ECARE | {"label": 0}), "auto", "'ask-for' is missing"),
        ('{"sentence1": "A.", "sentence2": "B."}', "ecare", "'premise' is missing"),
        ('{"text": "A."}', "auto", "'sentence1' is missing; found text"),
        ("sentence1,sentence2\nA.,B.", "snli", "unknown format 'snli'"),
        ("event,oEffect,xEffect\nPersonX naps,[],[]", "auto", "no column 'xNeed'"),
        ("oEffect,xEffect,xNeed\n[],[],[]", "auto", "no column 'event'"),
        ("event,xEffect,xNeed\nPersonX naps,rests,[]", "auto", "line 2: 'xEffect' must be a JSON list"),
        ("PersonX naps\txAttr\tlazy\nPersonX naps\txEfect\trests", "auto", "line 2: unknown relation"),
        ("rests\txEffect\tPersonX naps", "auto", "line 1: the event seems to come last"),
        ("PersonX naps\txAttr\tlazy", "auto", "holds no pairs"),
    ],
)
def test_a_fault_is_named(save, content, format, message):
    with pytest.raises(UserError, match=message):
        list(read_pairs(save(content), format))


@pytest.mark.parametrize(
    "content",
    [
        'event,oWant,xEffect,xNeed\nPersonX rows,"[""x""]","[""gets wet"", ""NONE""]","[""to find oars""]"',
        "PersonX rows\txEffect\tgets wet\nPersonX rows\txEffect\tnone\nPersonX rows\txNeed\tto find oars",
        "PersonX rows,xEffect,gets wet,1\nPersonX rows,xEffect,,2\nPersonX rows,xneed,to find oars,3",
        "tail;relation;event\ngets wet;xEffect;PersonX rows\n"
        "None;xNeed;PersonX rows\nfind oars;xNeed;PersonX rows",
    ],
)
def test_atomic_keeps_the_event_first(save, content, caplog):
    left_out = Counter()
    assert list(read_pairs(save(content), left_out=left_out)) == [
        Pair("PersonX rows.", tail, label, document="PersonX rows.", source="atomic")
        for tail, label in [("PersonX gets wet.", CAUSE), ("PersonX finds oars.", EFFECT)]
    ]
    assert left_out.total() == 1 and "left out" not in caplog.text
    list(read_pairs(save(content)))
    assert 'left out 1: tail that is "none"' in caplog.text


def test_other_columns_keep_their_typed_names_and_order(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("My Note,Sentence 1,Sentence 2,Label,Pair ID\nodd,It rained.,We left.,isCauseOf,7\n")
    (pair,) = read_pairs(path)
    assert list(pair.columns.items()) == [("My Note", "odd"), ("Pair ID", "7")]
    (unlabelled,) = read_unlabelled_pairs(path)
    assert unlabelled.columns == {"My Note": "odd", "Label": "isCauseOf", "Pair ID": "7"}
    (for_training,) = read_pairs(path, keep_columns=False)
    assert for_training == pair
    assert not for_training.columns


SHEET = "Case ID,Article,Cause,Effect,Causal?\n1,x,A.,B.,Yes\n2,y,C.,D.,no"
YES_AND_NO = {"yes": CAUSE, "no": NO_RELATION}


@pytest.mark.parametrize("content", ["EFFECT,id,Cause\nB.,,A.", '{"effect": "B.", "cause": "A."}'])
def test_a_list_of_causes_and_effects_needs_no_labels(save, content):
    assert list(read_pairs(save(content), labelled=True)) == [Pair("A.", "B.", CAUSE)]


def test_options_name_a_sheets_own_columns_and_labels(save):
    pairs = list(read_pairs(save(SHEET), options=ReadOptions(label_column="causal?", labels=YES_AND_NO)))
    assert pairs == [Pair("A.", "B.", CAUSE), Pair("C.", "D.", NO_RELATION)]
    assert pairs[0].columns == {"Case ID": "1", "Article": "x"}
    turned = ReadOptions(first="effect", second="article", label_all=EFFECT)
    assert next(read_pairs(save(SHEET), options=turned)) == Pair("B.", "x", EFFECT)
    assert [*next(read_unlabelled_pairs(save(SHEET))).columns.values()] == ["1", "x", "A.", "B.", "Yes"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SHEET, {}, "line 2: 'label' is missing; found Case ID, .* --label-column"),
        (SHEET, {"label_column": "Causal?"}, "line 2: unknown Causal. 'Yes'.* --labels"),
        (SHEET, {"first": "Reason", "second": "Effect"}, "no column 'Reason'"),
        (SHEET, {"first": "Cause"}, "name both"),
        (SHEET, {"labels": {"yes": "causes"}}, "unknown label 'causes'"),
        ("cause,effect,label\nA.,B.,-1", {}, "hidden label"),
        ("cause,effect,label\nA.,B.,noRelation", {"label_all": CAUSE}, "does not apply"),
    ],
)
def test_labels_are_never_guessed(save, content, options, message):
    with pytest.raises(UserError, match=message):
        list(read_pairs(save(content), labelled=True, options=ReadOptions(**options)))


def test_the_hugging_face_forms(save):
    art = "observation_1,observation_2,hypothesis_1,hypothesis_2,label\nA.,D.,B.,C.,"
    (question,) = read_questions(save(art + "2"))
    assert question.choices[question.answer] == {"obs1": "A.", "hypothesis": "C.", "obs2": "D."}
    for hidden in (art + "-1", json.dumps(SUPERGLUE | {"question": "cause", "label": -1})):
        assert [question.answer for question in read_questions(save(hidden))] == [None]
    names = "story_id," + "input_sentence_{}," * 4 + "sentence_quiz1,sentence_quiz2,answer_right_ending"
    pairs = list(read_pairs(save(names.format(1, 2, 3, 4) + "\ns,A.,B.,C.,D.,E.,F.,2")))
    assert (pairs[-1].sentence2, pairs[-1].id) == ("F.", "s")


def test_a_choice_keeps_its_other_columns(save):
    path = save(json.dumps(ECARE | {"ask-for": "cause", "label": 1, "Note": "odd"}))
    assert next(read_pairs(path)).columns == {"index": 3, "Note": "odd"}
