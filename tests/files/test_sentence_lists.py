import pytest

from cer_plugin.errors import InputError
from cer_plugin.files.sentence_lists import read_sentences

SENTENCES = ["Well, it rained.", 'We said "go".']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", '\nWell, it rained.\n\n We said "go".\n'),
        ("c.txt", '{"id": 1, "Text": "Well, it rained."}\n{"text": "We said \\"go\\"."}'),
        ("c.jsonl", '{"effect": "Well, it rained."}\n{"effect": "We said \\"go\\"."}'),
        ("c.jsonl", '"Well, it rained."\n"We said \\"go\\"."'),
        ("c.txt", '[\n"Well, it rained.",\n"We said \\"go\\"."\n]'),
        ("c.txt", 'id;sentence\n1;Well, it rained.\n2;"We said ""go""."'),
        ("c.csv", 'text\nWell, it rained.\nWe said "go".'),
        ("c.csv", '"Well, it rained."\n"We said ""go""."'),
    ],
)
def test_each_form_gives_the_sentences_alone(save, name, content):
    assert [item.text for item in read_sentences(save(content, name))] == SENTENCES


@pytest.mark.parametrize("line", ['"Go."', "[1] It rained.", "{sic} It rained.", "<b>It</b> rained."])
def test_prose_that_begins_like_data_is_prose(save, line):
    assert list(read_sentences(save(line))) == [(1, line, {})]


@pytest.mark.parametrize("content", ["a,b\nx,y", '{"a": "x", "b": "y"}'])
def test_one_of_several_columns_must_be_named(save, content):
    path = save(content, "c.csv")
    with pytest.raises(InputError, match="--column"):
        list(read_sentences(path))
    assert [item.text for item in read_sentences(path, "B")] == ["y"]
