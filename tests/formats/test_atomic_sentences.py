import pytest

from cer_plugin.formats.atomic_sentences import event_sentence, in_past_tense, tail_sentence


@pytest.mark.parametrize(
    ("event", "sentence"),
    [
        ("PersonX mends the ___", "PersonX mends the thing."),
        ("person x lends a ___ to y", "PersonX lends something to PersonY."),
        ("PersonX oils PersonY 's ___", "PersonX oils PersonY's thing."),
        ("PersonX takes an x-ray", "PersonX takes an x-ray."),
    ],
)
def test_events(event, sentence):
    assert event_sentence(event) == sentence


@pytest.mark.parametrize(
    ("tail", "sentence"),
    [
        ("to carry a ladder", "PersonX carries a ladder."),
        ("TO BE AWAKE.", "PersonX is awake."),
        ("bought rope", "PersonX buys rope."),
        ("He loses a glove", "PersonX loses a glove."),
        ("Person X hums", "PersonX hums."),
        ("to not panic", "PersonX does not panic."),
        ("slowly sink", "PersonX slowly sinks."),
        ("can whistle", "PersonX can whistle."),
        ("thirsty", "PersonX is thirsty."),
        ("a canoe", "PersonX has a canoe."),
        ("his knee aches", "PersonX's knee aches."),
        ("the kettle boils", "The kettle boils."),
        ("y waves back", "PersonY waves back."),
        ("to glorfy it", "PersonX glorfies it."),
        (" None. ", None),
        ("?", None),
    ],
)
def test_a_tails_form_does_not_give_its_relation_away(tail, sentence):
    assert tail_sentence(tail) == sentence


@pytest.mark.parametrize(
    ("present", "past"), [("goes", "went"), ("is", "was"), ("never stops", "never stopped")]
)
def test_the_past_tense(present, past):
    assert in_past_tense(f"PersonX {present} there.") == f"PersonX {past} there."
