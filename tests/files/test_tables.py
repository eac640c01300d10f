"""The table, JSON and XML parsers, through the one function that chooses among them."""

import json
import subprocess
import sys

import pytest

from cer_plugin.errors import InputError
from cer_plugin.files.header import Layout
from cer_plugin.files.row import MAX_NESTING, MAX_TEXT_CHARACTERS, Row
from cer_plugin.files.tables import read_rows

OBJECTS = [{"one": "a", "two": "b"}, {"one": "c", "two": "d"}]


@pytest.fixture
def read(save):
    def cells(content):
        rows = read_rows(save(content), [Layout(("one", "two"))])
        return [(row.line, row.text("one"), row.text("two")) for row in rows]

    return cells


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("one,two\na,b\nc,d", (2, 3)),
        ("one;two;;\na;b;;\n;;;\n\nc;d\n", (2, 5)),
        ("# One\t TWO \na\tb\nc\td\n", (2, 3)),
        ("two|note|one\nb||a\nd|x|c\n", (2, 3)),
        ('Survey, first wave\n\n"one", "two"\n"a", "b"\n"c", "d"\n', (4, 5)),
        ("sep=;\none;two\na;b\nc;d\n", (3, 4)),
        ("\n\n".join(map(json.dumps, OBJECTS)), (1, 3)),
        (json.dumps(OBJECTS), (1, 1)),
        ('[\n{"one": "a", "two": "b", "x": NaN, "y": "}"},\n{"one": "c",\n"two": "d"},\n]', (2, 3)),
        ("one,two\na,b\nOne,Two\nc,d", (2, 4)),
        ("Export\none,two\na,b\n\ufeffExport\ntwo,note,one\nd,,c", (3, 6)),
        ("Exported,2024-01-31\none,two\na,b\nc,d", (3, 4)),
        ('one,two\n"a" ,"b" \nc,d', (2, 3)),
        (json.dumps(OBJECTS, indent=1), (2, 6)),
        ("\n".join(json.dumps(item, indent=1) for item in OBJECTS), (1, 5)),
        ('\n<?xml version="1.0"?><all>\n<i one="a"><two> b\n</two></i>\n<i One="c" two="d"/></all>', (3, 5)),
    ],
)
def test_each_form_gives_the_same_rows_with_their_lines(read, content, lines):
    assert read(content) == [(lines[0], "a", "b"), (lines[1], "c", "d")]


def test_a_quoted_cell_may_span_lines(read):
    assert read('one,two\n"a,\n""b""",c\nd,e') == [(2, 'a,\n"b"', "c"), (4, "d", "e")]


@pytest.mark.parametrize("text", ["Well, it rained\nhard", "Dear Ann,\nit rained", "It cost 1,000\neuros"])
def test_the_commas_of_prose_do_not_make_a_line_a_row(read, text):
    assert read(f'one,two\n"{text}",b') == [(2, text, "b")]


def test_a_file_that_quotes_every_cell_is_trusted(read):
    assert read('"one","two"\n"a,b\nc","d"') == [(2, "a,b\nc", "d")]


def test_columns_of_one_name_are_all_kept(save):
    (row,) = read_rows(save("one,note,Note\na,b,c"), [Layout(("one",))])
    assert row.as_typed() == {"one": "a", "note": "b", "Note (2)": "c"}


def test_reading_changes_nothing_else_in_the_process(save):
    script = """
import csv, sys
before = csv.field_size_limit(), sys.meta_path[:]
from cer_plugin.formats.pair_files import read_pairs
(pair,) = read_pairs(sys.argv[1])
print(pair.sentence2, before == (csv.field_size_limit(), sys.meta_path), {"torch", "spacy"} & {*sys.modules})
"""
    path = save(f'event,relation,tail,note\nPersonX naps,xNeed,to row,"{"a" * 200_000}"')
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed == "PersonX rows. True set()\n"


def test_a_stray_quotation_mark_swallows_no_rows(read):
    assert read('one\ttwo\na\t"Go on\nb\tnow"\n"c" d\te') == [
        (2, "a", '"Go on'),
        (3, "b", 'now"'),
        (4, '"c" d', "e"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n\n", "the file is empty"),
        ("one,two\n", "holds no rows"),
        ("[]", "holds no rows"),
        ("one,three\na,b", "line 1: .* no column 'two'"),
        ("one,two,One\na,b,c", "line 1: two columns are named 'One'"),
        ("one,two\na,b,c", "line 2: has 3 cells.* needs quotes"),
        ("one,two\na", "line 2: has 1 cells"),
        ("one,two\na, ", "line 2: 'two' is empty"),
        ('one,two\na,"b\nc,d\n', "line 2: a quoted cell is not closed"),
        ('one,two\na,"b', "line 2: a quoted cell is not closed"),
        ('one,two\n"say \\"a\\" now",b', "line 2: a quoted cell is not closed"),
        ('one,two\n"a,b"', "line 2: has 1 cells"),
        ("one,two,note\nWell, a,b,", "line 2: has 4 cells.* needs quotes"),
        ('one,two\n"a,b\nc,d\ne",f', "line 2: a quotation mark joins lines 2 to 4"),
        ('one;two;note\na;"b;\nc;d";x', "line 2: a quotation mark joins lines 2 to 3"),
        ('one,two,label\n"a, b, isCauseOf\nc", d, noRelation', "line 2: a quotation mark joins"),
        ("a,b\none,two\nc,d", "line 1: looks like a row of data, but lies above the header, on line 2"),
        ("Title\nIt rained., We left.\none,two,note\nc,d,", "line 2: looks like a row of data"),
        ("a;b\none,two\nc,d", "line 1: looks like a row of data"),
        ("one,two,label,Label\na,b,c,d", "two columns are named 'Label'"),
        ('<all><i one="a"><two>b</two><two>c</two></i></all>', "'two' must be text"),
        ('[{"one": "a",\n"two": "b",}]', r"line 1: not valid JSON: .*\(line 2\)"),
        ('{"one": "a", "two": "b"}\n{"one": "a", "tw', "line 2: not valid JSON"),
        ('[{"one": "a", "two": "b"},', "never closed"),
        ('["a"]', "expected a JSON object"),
        ('{"one": "a"}', "'two' is missing; found one"),
        ('{"one": "a", "two": 2}', "'two' must be text"),
        ('{"one": "a", "two": "\\ud800"}', "surrogate"),
        ('// exported\n{"one": "a", "two": "b"}', "line 1: JSON cannot have text above it"),
        ("<all>\n<i></all>", "line 2: not valid XML"),
        ('<all><i one="a" two="b"/>', "not valid XML"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=f"données 1.txt.*{message}"):
        read(content)


@pytest.mark.parametrize("value", [1, 1.0, "1", " 1.0 ", "1,00", "1E+00", "+1", "１"])
def test_a_number_as_spreadsheets_write_it(value):
    assert Row.from_object({"Label": value}).choice("label", {"0": "no", "1": "yes"}) == "yes"


@pytest.mark.parametrize("value", [-1, "10", "0.1", "1.5", True, "nan", [1]])
def test_another_number_is_not_rounded_to_a_label(value):
    with pytest.raises(InputError, match=r"unknown label .* expected one of 0, 1"):
        Row.from_object({"label": value}).choice("label", {"0": "no", "1": "yes"})


def test_an_id_of_zero_is_an_id():
    assert Row.from_object({"id": "", "idx": 0}).id == 0


def test_the_limits_on_a_title_and_a_quoted_row(read):
    assert read("title\n" * 29 + 'one,two\n"a' + "\n" * 1000 + '",b') == [(31, "a", "b")]
    with pytest.raises(InputError, match="no column 'one'"):
        read("title\n" * 30 + "one,two\na,b")
    with pytest.raises(InputError, match="not closed"):
        read('one,two\n"a' + "\n" * 1001 + '",b')


def test_the_limits_on_a_sentence_and_a_header(read):
    longest = "a" * MAX_TEXT_CHARACTERS
    assert read(f'one,two\n"{longest}",b') == [(2, longest, "b")]
    with pytest.raises(InputError, match="'one' is longer than 1,000,000"):
        read(f"one,two\n{longest}a,b")
    with pytest.raises(InputError, match="expected a header"):
        read("," * (MAX_TEXT_CHARACTERS + 1))


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: '{"one": "a", "two": "b", "x": [], "y": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}",
        lambda depth: '<all><i one="a" two="b">' + "<x>" * (depth - 2) + "</x>" * (depth - 2) + "</i></all>",
    ],
    ids=["JSON", "XML"],
)
def test_the_limit_on_nesting(read, nested):
    assert read(nested(MAX_NESTING)) == [(1, "a", "b")]
    for depth in (MAX_NESTING + 1, 200_000):
        with pytest.raises(InputError, match="nested more than 100 levels"):
            read(nested(depth))


@pytest.mark.parametrize(
    ("module", "start", "line"),
    [("json_rows", '{"one": [\n', "1,\n"), ("xml_rows", "<all><i><one>\n", "a\n")],
)
def test_a_record_that_never_ends_is_not_held(read, monkeypatch, module, start, line):
    monkeypatch.setattr(f"cer_plugin.files.{module}.MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="too large"):
        read(start + line * 100)


@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY a "ha"><!ENTITY word "&a;&a;">]',
        '[<!ENTITY word SYSTEM "{file}">]',
        'SYSTEM "{file}"',
    ],
)
def test_xml_entities_are_not_expanded(read, save, doctype):
    file = save('<!ENTITY word "ha">', "words.dtd").as_uri()
    with pytest.raises(InputError, match=r"not expanded|undefined entity"):
        read(f'<!DOCTYPE all {doctype.format(file=file)}><all><i one="a"><two>&word;</two></i></all>')


def test_xmls_own_escapes_are_read(read):
    assert read('<all><i one="&lt;"><two>caf&#233; &amp; <b>bar</b></two></i></all>') == [
        (1, "<", "café & bar")
    ]
