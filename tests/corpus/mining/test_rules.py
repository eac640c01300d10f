import pytest

from cer_plugin.errors import InputError, UserError
from cer_plugin.links.rules import load_rules

RULE = '[[rule]]\nname = "ergo"\nshape = "connective"\nphrases = ["Ergo"]\n'


def saved(tmp_path, text):
    (tmp_path / "rules.toml").write_text(text, encoding="utf-8")
    return [tmp_path / "rules.toml"]


def test_default_markers_are_those_of_table_2():
    assert list(dict.fromkeys(rule.marker for rule in load_rules())) == [
        *("because", "Because", "Since", "so", "So", "Therefore", "Hence", "As a result", "Consequently"),
        *("For this purpose", "To this end"),
    ]


def test_a_users_rule_mines_and_rejects(tmp_path, mine_text):
    rules = load_rules("none", saved(tmp_path, RULE + 'not_before = { "Latin" = "sum" }'))
    pairs, rejections = mine_text("The lamp is lit; ergo, someone is home. I think, ergo sum.", rules)
    assert [(pair.sentence2, pair.marker) for pair in pairs] == [("Someone is home.", "ergo")]
    assert rejections == {"Latin": 1}


def test_a_users_rule_replaces_the_built_in_of_its_name(tmp_path):
    rules = load_rules("paper", saved(tmp_path, RULE.replace('"ergo"', '"Hence"')))
    assert [rule.phrases for rule in rules if rule.name == "Hence"] == [["ergo"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[rule]\n", "not valid TOML.*line 1"),
        ("", r"expected one or more \[\[rule"),
        (RULE + RULE, "line 5: a second rule is named 'ergo'"),
        (RULE + "colour = 1", "line 1: colour: unknown key"),
        (RULE + 'label = "causes"', "label: .*'isCauseOf' or 'isEffectOf'"),
        (RULE.replace("connective", "round"), "shape: .*'between'"),
        (RULE.replace('["Ergo"]', '"ergo"'), "phrases: .*list"),
        (RULE.replace('["Ergo"]', '[""]'), r"phrases\[0\]: .* is not a word or a phrase"),
        (RULE.replace('name = "ergo"', ""), "name: is missing"),
        (RULE + 'needs_pause = "no"', "needs_pause: .*boolean"),
        ("rule = [1]", "expected one or more"),
        (RULE + 'not_after = { why = "(" }', "not a regular expression"),
    ],
)
def test_a_bad_rule_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_rules("paper", saved(tmp_path, text))


def test_no_rules_at_all_is_an_error():
    with pytest.raises(UserError, match="no rules"):
        load_rules("none")
