import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cer_plugin.links.rules import load_rules
from cer_plugin.records import CAUSE, EFFECT

WELL, MOVED = "The well was dry.", "The family moved to the coast."

CAUSE_FIRST = [
    ("Because", "Because the well was dry, the family moved to the coast."),
    ("Because", "But because the well was dry, the family moved to the coast."),
    ("Because", "They had hoped for rain, but because the well was dry, the family moved to the coast."),
    ("Because", "We all knew that because the well was dry, the family moved to the coast."),
    ("Because", "In the end, because the well was dry, the family moved to the coast."),
    ("Since", "Since the well was dry, the family moved to the coast."),
    ("so", "The well was dry, so the family moved to the coast."),
    ("so", "The well was dry and so the family moved to the coast."),
    ("so", "The well was dry; so the family moved to the coast!"),
    ("so", "The well was dry--so the family moved to the coast."),
    ("so", "The well was dry so the family moved to the coast."),
    ("so", "And the well was dry, so the family moved to the coast, but the dog stayed behind."),
    ("so", "Nobody was surprised: the well was dry, so the family moved to the coast; it took a week."),
    ("so", "The well was _dry_ [3], so the family moved to the coast."),
    ("so", "The well was\r\ndry, so the family moved\r\nto the coast."),
    ("so", "the well was dry , so the family moved to the coast ."),
    ("so", '"The well was dry," said Mr. Oakes, "so the family moved to the coast."'),
    ("so", "'The well was dry, so the family moved to the coast,' he explained."),
    ("So", "The well was dry. So the family moved to the coast."),
    ("So", "The well was dry. And so, the family moved to the coast."),
    ("So", "the well was dry .\nso the family moved to the coast .\n"),
    ("Therefore", "The well was dry. Therefore the family moved to the coast."),
    ("Therefore", "The well was dry; therefore, the family moved to the coast."),
    ("Therefore", "The well was dry. The family, therefore, moved to the coast."),
    ("Therefore", "The well was dry, and the family therefore moved to the coast."),
    ("Hence", "However, the well was dry. Hence, the family moved to the coast."),
    ("As a result", "The well was dry. As a\nresult, the family moved to the coast."),
    ("As a result", "The well was dry, and as a result the family moved to the coast."),
    ("Consequently", "A Hard Year\nThe well was dry. Consequently, the family moved to the coast."),
    ("For this purpose", "The well was dry. For this purpose the family moved to the coast."),
    ("To this end", "The well was dry. To that end, the family moved to the coast."),
]
EFFECT_FIRST = [
    "The family moved to the coast because the well was dry.",
    "The family moved to the coast, partly because the well was dry.",
    "The family moved to the coast, in large part because the well was dry.",
    "The family moved to the coast (probably because the well was dry).",
    "The family moved to the coast. This was because the well was dry.",
    "The family moved to the coast. Because the well was dry.",
    "The family moved to the coast, not because they liked the sea, but because the well was dry.",
    "The family moved to the coast because the well was dry, and because the rains had failed.",
    "The main reason why the family moved to the coast was because the well was dry.",
    "The farm was pretty, but the family moved to the coast because the well was dry.",
    "“The family moved to the coast because the well was dry,” said Ida.",
]
REJECTED = [
    ("because of", "The family moved away because of the drought."),
    ("as a result of", "The well was dry. As a result of the drought, the family moved."),
    ("temporal", "Since 1952, the farm has stood empty."),
    ("temporal", "Since the drought, the farm has stood empty."),
    ("temporal", "Since the family left, the farm has stood empty."),
    ("temporal", "Ever since the family left, the farm stands empty."),
    ("degree", "The well was so dry that the frogs left."),
    ("degree", "The ground was hard, so hard that the spade broke."),
    ("degree", "We dug for a week. So far we have found no water."),
    ("degree", "He fell asleep at once. So deeply did he sleep that the bell never woke him."),
    ("degree", "The mayor said nothing. So cool a welcome would offend any guest."),
    ("degree", "He told the tale well, and so won the hearts of the crowd that they paid him twice."),
    ("manner", "The well was dry that year, so the old diaries tell us."),
    ("fragment", "In the valley this is, because the well was dry."),
    ("purpose", "She dug a trench so that the water would drain."),
    ("purpose", "She climbed the wall so she could see the garden."),
    ("purpose", "She climbed the wall, so she could see the garden."),
    ("inversion", "The well was dry, and so was the river."),
    ("idiom", "They sold the cows, the cart, and so on."),
    ("manner", "The well was dry, so they said, and nobody checked."),
    ("manner", "The loaves were fit for a king. So the baker thought as he set them out."),
    ("degree", "The map lay there, so folded that only the coast showed."),
    ("fragment", "We could sell the cart, and so pay the rent."),
    ("comparison", "As the river falls, so the price rises."),
    ("negated cause", "They moved not because the well was dry."),
    ("negated cause", "They did not move because the well was dry, but for the schools."),
    ("negated cause", "Just because the well is dry, you need not move."),
    ("question", "Did the family move because the well was dry?"),
    ("question", "Why did the family move? Because the well was dry."),
    ("question", "The well was dry. So where did the family go?"),
    ("marker out of place", "For one thing, because the well was dry."),
    ("fragment", "It is because the well was dry that the family moved."),
    ("fragment", "When the family moved because the well was dry, we bought their land."),
    ("fragment", "A long hot summer. So the family moved to the coast."),
    ("change of topic", "The well was dry. So you came here at last."),
    ("change of topic", "I remember your farm well. So the old well is dry at last."),
    ("change of speaker", '"The well was dry." "So the family moved to the coast."'),
    ("change of speaker", '"Sell it," he said sharply, because the well was dry.'),
    ("no sentence before in the paragraph", "The well was dry.\n\nSo the family moved to the coast."),
    ("no sentence before in the paragraph", "The well was dry.\nPART TWO\nSo the family moved to the coast."),
    ("runs into a quotation or list", 'The well was dry, so the farmer shouted, "We must go."'),
    ("markup or missing words", "The well was dry at , so the family moved to the coast."),
    ("markup or missing words", "The family moved because the well at , near the gate was dry."),
    ("denied", "We saw no sign that the family moved because the well was dry."),
    ("denied", "The agent denies the family moved because the well was dry."),
    ("denied", "It has never been shown that the well was dry and so the family moved."),
    ("denied", "The court dismissed the idea that the family moved because the well was dry."),
    ("denied", "Nobody believed that because the well was dry, the family moved."),
    ("denied", "The family moved because the well was dry, the paper wrongly reported."),
    ("doubted or supposed", "It is unclear whether the family moved because the well was dry."),
    ("doubted or supposed", "Suppose the family moved because the well was dry."),
    ("purpose", "You should keep a spare key so the family is never locked out."),
    ("temporal", "Since the opening of the mine, the town grew fast, but after the fire, the family moved."),
    ("fragment", "It was announced that the farm and consequently the mill were sold."),
    ("markup or missing words", "The well lay at . So the family moved to the coast."),
    ("denied", "The agent denied on Friday that the family moved because the well was dry."),
    ("denied", "The agent denied that the family moved, because the well was dry."),
    ("denied", "It is not that the family moved because the well was dry."),
    ("too long", "The well was " + "very " * 200 + "dry, so the family moved to the coast."),
]


def summary(pairs):
    return [(pair.sentence1, pair.sentence2, pair.label, pair.marker) for pair in pairs]


@pytest.mark.parametrize(("marker", "text"), CAUSE_FIRST)
def test_cause_comes_first(mine_text, marker, text):
    assert summary(mine_text(text)[0]) == [(WELL, MOVED, CAUSE, marker)]


def test_a_second_because_explains_the_first_reason(mine_text):
    pairs, _ = mine_text(
        "The family moved to the coast because the well was dry, because the rains had failed."
    )
    assert [pair[:2] for pair in summary(pairs)] == [(MOVED, WELL), (WELL, "The rains had failed.")]


@pytest.mark.parametrize("text", EFFECT_FIRST)
def test_effect_comes_first(mine_text, text):
    assert summary(mine_text(text)[0]) == [(MOVED, WELL, EFFECT, "because")]


@pytest.mark.parametrize(("reason", "text"), REJECTED, ids=[text[:50] for _, text in REJECTED])
def test_rejection_names_its_reason(mine_text, reason, text):
    assert mine_text(text) == ([], {reason: 1})


@pytest.mark.parametrize("junk", ["A", "so ", ". ", '"', "(", " ", "-", "because ", ", said A"])
def test_a_long_run_of_junk_does_not_stall_the_patterns(mine_text, junk):
    text = f"It ended.\n{junk * (20_000 // len(junk))}\n\nThe well was dry, so the family moved to the coast."
    assert summary(mine_text(text)[0]) == [(WELL, MOVED, CAUSE, "so")]


def test_speakers_in_a_transcript_are_not_linked(mine_text):
    assert mine_text("Ida: The well was dry.\nTom: So the family moved to the coast.")[0] == []


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("Mrs. J. Oakes was ill. So we stayed at home.", "Mrs. J. Oakes was ill.", "We stayed at home."),
        ("She had no ticket and therefore missed the boat.", "She had no ticket.", "She missed the boat."),
        ("The tarn froze because the wind dropped.", "The tarn froze.", "The wind dropped."),
        ("It was hot, so the wood split.", "It was hot.", "The wood split."),
        ("Because the hinge squeaks, we oil it.", "The hinge squeaks.", "We oil it."),
        ("He denied the theft because he was scared.", "He denied the theft.", "He was scared."),
        ("She denied that it broke, so we kept it.", "She denied that it broke.", "We kept it."),
        ("No one doubts that it fell because it rotted.", "No one doubts that it fell.", "It rotted."),
        ("The sum in Eq. 12 was wrong, so we redid it.", "The sum in Eq. 12 was wrong.", "We redid it."),
        ("The Oak Blvd. Clinic shut, so we left.", "The Oak Blvd. Clinic shut.", "We left."),
        ("He took vitamin D. Winter was long, so he paled.", "Winter was long.", "He paled."),
        ("It read «Shut.» Rain fell, so we left.", "Rain fell.", "We left."),
        ("We drove east. Київ was near, so we stopped.", "Київ was near.", "We stopped."),
        ("We tried twice. npm was down, so we waited.", "Npm was down.", "We waited."),
        ("The rain continued, so we stayed in.", "The rain continued.", "We stayed in."),
        ("It was built in May and so was still new.", "It was built in May.", "It was still new."),
        ("Oaks grow slowly and therefore are very hard.", "Oaks grow slowly.", "Oaks are very hard."),
        ("We left because it was late, we had been up all day.", "We left.", "It was late."),
        ("She left because “the roof was leaking”.", "She left.", "The roof was leaking."),
        ("It shut. Ida and Tom therefore went home.", "It shut.", "Ida and Tom went home."),
        ("It was hot . . . so we swam . . . and slept.", "It was hot.", "We swam."),
        ("It is wet, so cut off the top. 2 Dry the leaves.", "It is wet.", "Cut off the top."),
        ("He lacked vitamin D. So he grew pale.", "He lacked vitamin D.", "He grew pale."),
        ("It read „Zu.“ Rain fell, so we left.", "Rain fell.", "We left."),
        ("雨だ。Rain fell, so we left.", "Rain fell.", "We left."),
        ("As a girl, Ida was shy, so she hid.", "As a girl, Ida was shy.", "She hid."),
        ("It was hot, so after the sun had set we swam.", "It was hot.", "After the sun had set we swam."),
        ("The path is icy, so wear your boots.", "The path is icy.", "Wear your boots."),
        ("I was n't hungry , so I did n't eat .", "I wasn't hungry.", "I didn't eat."),
        ('It is hot, so we call it "the oven".', "It is hot.", 'We call it "the oven".'),
        (
            "Because the oats, rye and barley had failed, the mill closed.",
            "The oats, rye and barley had failed.",
            "The mill closed.",
        ),
    ],
)
def test_sides_stand_alone(mine_text, text, first, second):
    assert [(pair.sentence1, pair.sentence2) for pair in mine_text(text)[0]] == [(first, second)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The well was dry. Thus the family moved to the coast.", (WELL, MOVED, CAUSE, "Thus")),
        (
            "The well was dry. Accordingly, the family moved to the coast.",
            (WELL, MOVED, CAUSE, "Accordingly"),
        ),
        ("The well was dry. That’s why the family moved to the coast.", (WELL, MOVED, CAUSE, "That is why")),
        ("The family moved to the coast, since the well was dry.", (MOVED, WELL, EFFECT, "since")),
    ],
)
def test_further_markers_are_a_second_set(mine_text, text, expected):
    assert mine_text(text)[0] == []
    assert summary(mine_text(text, load_rules("all"))[0]) == [expected]


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(width=st.integers(30, 100), line_end=st.sampled_from(["\n", "\r\n", "\r"]), indent=st.integers(0, 4))
def test_wrapping_changes_nothing(mine_text, width, line_end, indent):
    text = (
        " ".join(text for _, text in CAUSE_FIRST[:6]) + " Old Tom Oakes was ill. So Ida Oakes drove the cart."
    )
    wrapped = line_end.join(" " * indent + line for line in textwrap.wrap(text, width))
    assert mine_text(wrapped)[0] == mine_text(text)[0] != []


FRAGMENTS = [
    "the well was dry",
    "we moved",
    "She left",
    " because ",
    ", so ",
    ". So ",
    ". Since ",
    " therefore ",
]
NOISE = [
    ", ",
    ". ",
    "!",
    "?",
    '"',
    "“",
    "”",
    "'",
    "(",
    ")",
    "—",
    "\n",
    " ",
    "İ",
    "ß",
    "; ",
    " and ",
    "…",
    "_",
]


def test_any_pair_has_the_same_form_on_both_sides(mine_text):
    chooser = random.Random(0)
    middles = ["".join(chooser.choices(FRAGMENTS * 3 + NOISE, k=chooser.randint(3, 14))) for _ in range(400)]
    pairs = [
        pair for text in middles for pair in mine_text(f"They sold the farm{text}they bought a boat.")[0]
    ]
    assert len(pairs) > 50
    for sentence in (sentence for pair in pairs for sentence in (pair.sentence1, pair.sentence2)):
        assert next(filter(str.isalpha, sentence)).isupper()
        assert sentence.endswith(".") and not sentence.endswith(("..", ",.", " ."))
        assert "\n" not in sentence
        assert not sentence.startswith(("And ", "So ", "Therefore "))
