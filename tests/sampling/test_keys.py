import pytest

from cer_plugin.records import sentence_key
from cer_plugin.sampling.keys import ordered_key


@pytest.mark.parametrize(
    "spellings",
    [
        ("He didn't go -- it rained.", "he did n't go, it rained", "He didn’t go—it\u00a0rained!"),
        ("It fell to -5.", "It fell to \u22125", "it fell to \u20135 ."),
        ("COVID-19 spread.", "Covid 19 spread"),
        ("Café ﬁres", "Cafe\u0301 fires"),
        ("It took 5.", "It took...5", "It took--5"),
    ],
)
def test_case_spacing_and_punctuation_do_not_count(spellings):
    assert len(set(map(sentence_key, spellings))) == 1


def test_signs_and_decimal_points_count():
    numbers = [
        "5",
        "-5",
        "+5",
        "0.5",
        "05",
        ".5",
        "-.5",
        "-0.5",
        "1.5",
        "1,5",
        "15",
        "1-5",
        "1:5",
        "5%",
        "$5",
        "-$5",
        "1e5",
        "1e-5",
    ]
    for template in ("It moved by {}.", "{} was the change", "The change ({}) was small."):
        assert len({sentence_key(template.format(n)) for n in [*numbers, "1 5"]}) == len(numbers) + 1


def test_the_two_orders_of_a_pair_differ_in_the_last_bit():
    assert ordered_key("It rained.", "We hid.") == ordered_key("we hid", "IT RAINED") ^ 1
