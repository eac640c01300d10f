import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cer_plugin.files.documents import pieces
from cer_plugin.files.documents.cleaning import EXTRACTED, LINES, PLAIN, WIKITEXT
from cer_plugin.files.documents.document import Document

CLEAN = "The boiler overflowed in the night. Nobody saw it."
FORMS = [
    "The boiler overflowed in the night.[4][5] Nobody[a] saw it.[citation needed]",
    "The boiler overflowed [^leak] in the night.12 Nobody saw it.13",
    "The boiler² overflowed in the night.³ Nobody saw it.*",
    "• The boiler overflowed in the\n  night. Nobody saw it.",
    "  2) The boiler overflowed in the night.\n     Nobody saw it.",
    "- [x] The boiler overflowed in the night. Nobody saw it.",
    "> > The boiler overflowed\r\n> > in the night. Nobody\r\n> saw it.",
    "[2021-03-04 02:15:00] ERROR The \x1b[1;31mboiler\x1b[0m overflowed in the night. Nobody saw it.",
    "02:15 UTC - The boiler overflowed in the night. Nobody saw it.",
    '<p>The <a href="x">boiler</a>&nbsp;overflowed in the<br>night.<sup>2</sup> Nobody saw it&amp;#46;</p>',
    "The **boiler** _overflowed_ in [the *night*](http://a.org/b_(c)). ![A](b.png)Nobody `saw` [it][1].",
    "```\nThe code.\n```\n## The boiler overflowed in the night. Nobody ~~heard~~ saw it.\n---",
    "The boi\xadler over-\nﬂowed in the night. No\xad\nbody\u200b saw it.",
    "The boiler overflowed in the\n\n- 12 -\n\nnight. Nobody saw it.",
    "Works report\nThe boiler overflowed in\n\nPage 1\n\fWorks report\nthe night. Nobody saw it.\n2\n\f",
    "o The boiler overflowed in the night.(3) Nobody saw it.",
    "| The boiler overflowed in the\n| night. Nobody saw it.",
    "Mar  4 02:15:00 works alarm[7]: ^[[31mThe boiler^[[0m overflowed in the night. Nobody saw it.",
    "The boiler overflowed in the\nPage 4 of 9\nnight. Nobody saw it.",
    "The boiler overflowed in the\n\fWorks report, 2020\n\nnight. Nobody saw it.",
    "The boiler overflowed in the night . Nobody saw it .",
]


def cleaned(text, layout=PLAIN):
    return "\n".join(piece.text for piece in Document("text", text, layout).prose())


@pytest.mark.parametrize("text", FORMS)
def test_debris_is_removed_and_positions_are_kept(text):
    (prose,) = Document("text", text).prose()
    assert prose.text == CLEAN
    for word in re.finditer("The|night|saw", CLEAN):
        assert text[slice(*prose.source_span(*word.span()))] == word[0]


@pytest.mark.parametrize(
    "text",
    [
        "It holds 4 m² or 10³ litres, in version 2.4 The Second, as Fig.3 Shows.",
        "Use the file_name of <user> if a < b and b > c, at 3 * 4 * 5 for AT&T.",
        "“[T]he pump [the red one] failed”, [w]e wrote.",
    ],
)
def test_what_only_looks_like_debris_stays(text):
    assert cleaned(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "A well-\nknown har-\nbour, be-\ncause of anti-\nFrench",
            "A well-known harbour, because of anti-French",
        ),
        ("A co-operative and its co-\noperative shop", "A co-operative and its co-operative shop"),
        ("The short-\nand long-term view", "The short- and long-term view"),
        ("The train left\nLeeds after the guard had blown the whistle.", None),
        ("Trains to\nLeeds were all held up for most of the afternoon.", None),
        ("It had all been printed some weeks earlier in\nThe Times.", None),
        ("The number of those who had been taken ill rose to\n12. Nobody died.", None),
        ("It was agreed that the doors would open at\n10:30 UTC on Monday.", None),
        ("The second of the two pumps had been running all week\n\nwithout any oil.", None),
        ("Root cause\nValves stuck open for the whole of the afternoon.", "same"),
        ("A list of all the faults that we found in the second week\nThe valve stuck.", "same"),
        ("Dear Ida,\nThe valve stuck.", "same"),
        (
            "Faults:\n- a valve stuck\n- a fuse blew\n1. so did a bulb",
            "Faults:\na valve stuck\na fuse blew\nso did a bulb",
        ),
        ("• It stuck • It blew\n| It fell | We left |", "It stuck\nIt blew\nIt fell\nWe left"),
        ("> It stuck.\nSo did mine.", "It stuck.\nSo did mine."),
        ("Cafe\u0301 staff didnâ€™t come - at all", "Café staff didn’t come—at all"),
    ],
)
def test_lines_are_joined_or_kept_apart(text, expected):
    assert cleaned(text) == {None: " ".join(text.split()), "same": text}.get(expected, expected)


def test_wiki_markup_keeps_positions():
    text = "{{Box}}\nThe [[Steam boiler|boiler]] <b>''burst''</b>.<ref>A book</ref> It [http://a.org fell]."
    (prose,) = Document("page", text, WIKITEXT).prose()
    assert prose.text == "The boiler burst. It fell."
    starts = [prose.source_span(prose.text.index(word))[0] for word in ("boiler", "burst", "fell")]
    assert starts == [text.rindex(word) for word in ("boiler", "burst", "fell")]


def test_pieces_keep_the_documents_offsets_and_lines(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 64)
    document = Document("text", "".join(f"🙂 Line {number} ends.\r\n" for number in range(1, 40)))
    found = []
    for piece in document.pieces():
        (prose,) = piece.prose()
        for number in re.finditer(r"\d+", prose.text):
            start, end = prose.source_span(*number.span())
            assert piece.place(start) == document.place(start) == {"line": int(document.text[start:end])}
            found.append(int(number[0]))
    assert found == list(range(1, 40))


BITS = [
    "Q",
    "word",
    "a-",
    "The",
    " ",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\f",
    "> ",
    "- ",
    "•",
    "1. ",
    ".",
    " .",
    '" ',
    "*",
    "_",
]
BITS += [
    "`",
    "[1]",
    "[",
    "](x)",
    "<b>",
    "<p>",
    "&lt;",
    "\xad",
    "ﬁ",
    "\u0301",
    "--",
    "—",
    "7",
    "[[",
    "]]",
    "''",
    "# ",
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(BITS), max_size=25).map("".join),
    st.sampled_from([PLAIN, LINES, EXTRACTED, WIKITEXT]),
)
def test_every_letter_maps_to_itself_in_order(text, layout):
    for prose in Document("text", text, layout).prose():
        spans = [prose.source_span(at, at + 1) for at in range(len(prose))]
        assert spans == sorted(spans)
        assert all(
            text[slice(*span)] == "Q" for span, letter in zip(spans, prose.text, strict=True) if letter == "Q"
        )
