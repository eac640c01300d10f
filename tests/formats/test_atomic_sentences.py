import subprocess
import sys

import pytest

from cer_plugin.formats.atomic_sentences import event_sentence, tail_sentence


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


@pytest.mark.parametrize("relation", ["xNeed", "xEffect"])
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
        (" None. ", None),
        ("?", None),
    ],
)
def test_a_tails_form_does_not_give_its_relation_away(tail, sentence, relation):
    assert tail_sentence(tail, relation) == sentence


def test_inflecting_imports_no_torch_and_leaves_spacy_importable():
    script = (
        "import importlib.util, sys; from cer_plugin.formats.atomic_sentences import tail_sentence;"
        "tail_sentence('to row', 'xNeed');"
        "sys.exit('torch' in sys.modules or not importlib.util.find_spec('spacy'))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
