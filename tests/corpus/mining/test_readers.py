import bz2
import gzip
import io
import json
import lzma

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cer_plugin.corpus.mining.inputs import find_inputs
from cer_plugin.errors import InputError
from cer_plugin.files.documents import dumps, pieces

TEXT = "The café was full, so we didn’t stay."
PAIR = ("The café was full.", "We didn’t stay.")
LICENCE = "This book is free, so you will pay nothing for it.\n\n"
DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">
<page><title>Talk:Mill</title><ns>1</ns><revision><text>It was wrong, so I fixed it.</text></revision></page>
<page><title>Mills</title><ns>0</ns><redirect title="Mill"/><revision><text>#REDIRECT</text></revision></page>
<page><title>Mill</title><ns>0</ns><revision><text>{{Infobox|note=It was old, so it fell down.}}
[[File:Mill.jpg|thumb|The wheel was broken, so they replaced it.]]
The '''[[Cafe|café]]''' was full,&lt;ref&gt;A guide&lt;/ref&gt; so we didn’t stay.{{cn}} It was old.
== Later ==
So the owners sold the mill. It was {{convert|9|m}} high, so it needed a ladder.</text></revision></page>
</mediawiki>"""


def sides(pairs):
    return [(pair.sentence1, pair.sentence2) for pair in pairs]


def parquet(**columns):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_compression_and_encoding_are_found_from_the_content(mine_file, compress, encoding):
    pairs, log = mine_file(compress(TEXT.encode(encoding)))
    assert sides(pairs) == [PAIR]
    assert len(log.warnings) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("content", "document"),
    [
        (
            f'<doc id="1" url="u" title="A &amp; B"> \nA\n\nHistory.\nSo it began there.\n{TEXT}\n</doc>\n',
            "A & B",
        ),
        (
            " \n = Mill = \n \n The café was full , so we didn ’t stay . \n It was <unk> , so we left . \n",
            "Mill",
        ),
        (json.dumps({"id": 7, "text": TEXT}), "7"),
        ("\n" + json.dumps({"Content": TEXT}) + '\n{"content": null}\n', "2"),
        (json.dumps([{"title": "Mill", "text": TEXT}], indent=2), "Mill"),
        (parquet(text=[None, TEXT], views=[1, 2]), "2"),
        (gzip.compress(parquet(text=[TEXT])), "1"),
        (DUMP, "Mill"),
    ],
    ids=["wikiextractor", "wikitext", "jsonl", "other field", "array", "parquet", "parquet.gz", "mediawiki"],
)
def test_formats_with_documents(mine_file, content, document):
    pairs, log = mine_file(content, "data")
    assert sides(pairs) == [PAIR]
    assert pairs[0].document == f"data#{document}"
    assert not log.faults


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("*** START OF THIS PROJECT GUTENBERG EBOOK MILL ***", "*** END OF THIS PROJECT GUTENBERG EBOOK ***"),
        ("***START OF THE PROJECT GUTENBERG EBOOK THE\nOLD MILL***", "End of Project Gutenberg's Mill"),
        ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*", "End of The Project Gutenberg Etext"),
    ],
)
def test_gutenberg_licence_is_removed_from_joined_books(mine_file, start, end):
    book = f"{LICENCE}{start}\n{TEXT}\n\n{end}\n\n{LICENCE}".replace("\n", "\r\n")
    pairs, log = mine_file(book * 2)
    assert sides(pairs) == [PAIR, PAIR]
    assert log.left_out["characters of Project Gutenberg licence"] > 4 * len(LICENCE)


def test_a_stray_byte_costs_nothing_and_an_encoding_can_be_named(mine_file):
    pairs, log = mine_file(f"{TEXT}\n\n".encode() + TEXT.encode("cp1252"))
    assert sides(pairs) == [PAIR, PAIR] and len(log.warnings) == 1
    assert sides(mine_file(TEXT.encode("mac_roman"), encoding="mac_roman")[0]) == [PAIR]


def test_text_field_can_be_named(mine_file):
    for content in (json.dumps({"story": TEXT}), parquet(story=[TEXT])):
        assert sides(mine_file(content, text_field="story")[0]) == [PAIR]
        assert "--text-field" in mine_file(content)[1].faults["input.txt"][0]


def test_bad_json_lines_are_named_and_the_rest_is_mined(mine_file, monkeypatch):
    monkeypatch.setattr(dumps, "MAX_RECORD_CHARACTERS", 100)
    good = json.dumps({"text": TEXT})
    pairs, log = mine_file("\n".join([good, '{"text": "cut', '{"text": 4}', json.dumps("x" * 200), good]))
    assert sides(pairs) == [PAIR, PAIR]
    expected = ["line 2: not valid JSON", "line 3: 'text' must be text", "line 4: the record is longer"]
    assert all(part in fault for part, fault in zip(expected, log.faults["input.txt"], strict=True))
    assert log.left_out == {"unreadable rows": 3}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT.encode())[:-12], "truncated or damaged"),
        (b"Plain at first.\nThen \0 not.", "line 2: holds NUL bytes"),
        (b"%PDF-1.7", "is a PDF"),
        (b"PK\x03\x04", "zip file"),
        (b"PAR1 and no more", "not readable as Parquet"),
        ("<?xml version='1.0'?><rss/>", "is XML, but not"),
        ("{\\rtf1 Hello}", "is RTF"),
        (b"\x89PNG\r\n", "is a picture"),
        (DUMP[:300], "not valid XML"),
        ('<!DOCTYPE mediawiki [<!ENTITY a "b">]><mediawiki/>', "XML entities"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_logged_with_its_cause(mine_file, content, cause):
    (fault,) = mine_file(content)[1].faults["input.txt"]
    assert "input.txt" in fault and cause in fault


def test_one_long_line_is_cut_without_losing_a_pair(mine_file, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 500)
    pairs, _ = mine_file("The café was full. So we didn’t stay. It rained all day. " * 100)
    assert sides(pairs) == [PAIR] * 100


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab .\nT", max_size=90), max_size=6))
def test_pieces_are_bounded_and_lose_nothing(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_CHARACTERS", 16)
        parts = list(pieces.in_pieces(texts))
    assert "".join(parts) == "".join(texts)
    assert all(0 < len(piece) <= 16 for piece in parts)


def test_folders_and_globs_give_each_file_once_with_its_source(tmp_path):
    names = ["books/a.txt", "books/.hidden", "wiki/AA/wiki_00", "out/pairs/old.jsonl", "out/stats.json"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    (tmp_path / "books" / "loop").symlink_to(tmp_path)
    for arguments in ([tmp_path, tmp_path / "books/a.txt"], [tmp_path / "*/*.txt", tmp_path / "wiki"]):
        found = find_inputs(list(map(str, arguments)), tmp_path / "out")
        assert [(file.name, file.source) for file in found] == [(names[0], "books"), (names[2], "wiki")]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.txt", "no such file"), ("*.txt", "nothing matches"), ("", "holds no files")]
)
def test_an_input_without_files_is_an_error(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        find_inputs([str(tmp_path / name)], tmp_path / "out")


def test_names_hold_no_more_folders_than_it_takes_to_tell_files_apart(save, tmp_path):
    files = [save(TEXT, name) for name in ("home/ida/books/a.txt", "mnt/wiki/b.txt", "mnt/old/books/a.txt")]
    names = [
        [file.name for file in find_inputs(list(map(str, inputs)), tmp_path / "out")]
        for inputs in ([files[0].parent, files[1]], files[::2])
    ]
    assert names == [["books/a.txt", "wiki/b.txt"], ["ida/books/a.txt", "old/books/a.txt"]]
