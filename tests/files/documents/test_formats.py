import gzip
import io
import json
import zipfile
import zlib
from email.message import EmailMessage

import fpdf
import PIL.Image
import pytest

from cer_plugin.files.documents import mail, markdown, pdf, plain, subtitles, web_pages, word
from cer_plugin.files.table_writer import write_table

BURST, LEFT = "The café’s pipe burst in the night.", "We all left."


def test_plain_text_is_the_files_own(read):
    text = "Notes 🙂\r\n\r\n\tThe *pipe*  burst.\r"
    assert [document.text for document in read(b"\xef\xbb\xbf" + text.encode(), "a.txt")] == [text]


def test_a_long_text_comes_in_parts_that_know_their_lines(read, monkeypatch):
    monkeypatch.setattr(plain, "PART_CHARACTERS", 2**17)
    text = "".join(f"{number} is this line's number.\n" for number in range(1, 12_000))
    parts = read(text, "a.txt")
    assert [part.name for part in parts] == ["a.txt", "a.txt#part 2"]
    assert "".join(part.text for part in parts) == text
    assert parts[1].place(0) == {"line": int(parts[1].text.split()[0])}


@pytest.mark.parametrize(
    "footer", ["*** END OF THE PROJECT GUTENBERG EBOOK ***\nYou may copy it.", "Yes. " * 9000]
)
def test_an_end_line_in_the_middle_of_a_book_goes_alone(paragraphs, footer):
    start, end = "*** START OF THE PROJECT GUTENBERG EBOOK ***", "End of Project Gutenberg's Pipes, Volume 1"
    found = paragraphs(f"Free!\n{start}\n{BURST}\n{end}\n\n{LEFT}\n\n{footer}", "book.txt")
    assert found[:2] == [(BURST, 3), (LEFT, 6)] and "copy" not in str(found)


def test_markdown(paragraphs):
    text = (
        "---\ntitle: Front matter\n---\nPipes\n=====\n\n"
        "The **café’s** [pipe][1] `burst`\nin <b>the</b> night.[^a]\n\n"
        "```sh\n# a comment\n```\n\n    indented code\n\n<!-- a note -->\n"
        "- one <script> tag\n- two\n\n| Cell |\n|---|\n| We all left. |\n\n[1]: https://example.org\n"
    )
    expected = [("Pipes", 4), (BURST, 7), ("one <script> tag", 17), ("two", 18), ("Cell", 20), (LEFT, 22)]
    assert paragraphs(text, "notes.md") == paragraphs(gzip.compress(text.encode()), "b.MD.gz") == expected


PAGE = """<!-- saved --><!DOCTYPE html><meta charset="{}"><title>Title</title><style>p {{}}</style>
<body class="sidebar"><header>Site</header><nav><ul><li>Home</nav><div class="cookie-banner">Accept</div>
<article><header>Пайп</header><p hidden>Hidden<p>The caf&eacute;’s <em>pi</em>pe
burst <del>not </del>in the<br>night.<sup><a href="#n">1</a></sup><pre>code</pre><![if x]>
<ul><li>10<sup>3</sup> l<li>lost<br><br>again</ul></article><script>"<p>no"</script><footer>Legal</footer>
We all left."""


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1251"])
def test_html(paragraphs, encoding):
    expected = [("Пайп", 3), (BURST, 3), ("10³ l", 5), ("lost", 5), ("again", 5), (LEFT, 6)]
    assert paragraphs(PAGE.format(encoding).encode(encoding), "saved") == expected


def make_pdf(*pages, password=None):
    """Each page is a list of (height from the top, text, font, size), or None for a picture."""
    file = fpdf.FPDF(unit="pt")
    if password:
        file.set_encryption("owner", password)
    for lines in pages:
        file.add_page()
        if lines is None:
            file.image(PIL.Image.new("L", (8, 8)))
        for top, text, font, size in lines or []:
            file.set_font(font, size=size)
            file.text(70, top, text)
    return bytes(file.output())


def body(top, *lines):
    return [(top + 14 * index, line, "times", 11) for index, line in enumerate(lines)]


def test_pdf(paragraphs, log):
    margins = [[(30, "Works report", "times", 11), (810, f"Page {n} of 3", "times", 11)] for n in (1, 2)]
    first = [
        (80, "What the night shift found when it came to", "times", 16),
        *body(
            100, "Water stood in the cellar, and the pres-", "sure had fallen. A well-", "known firm came."
        ),
        (150, "restart --all", "courier", 11),
        *body(170, "The engineer drove all the way from"),
        (780, "1 See the log.", "times", 8),
    ]
    second = [*body(80, "Leeds in the dark."), *body(110, LEFT)]
    assert paragraphs(make_pdf(margins[0] + first, second + margins[1], None), "report") == [
        ("What the night shift found when it came to", 1),
        ("Water stood in the cellar, and the pressure had fallen. A well-known firm came.", 1),
        ("The engineer drove all the way from Leeds in the dark.", 1),
        ("1 See the log.", 1),
        (LEFT, 2),
    ]
    assert log.warnings == ["report: these pages are pictures with no text, and were not read: 3"]


def test_a_typewritten_pdf_is_not_a_listing(paragraphs):
    assert paragraphs(make_pdf(*[[(80, LEFT, "courier", 11)]] * 3), "a.pdf") == [(" ".join([LEFT] * 3), 1)]


def make_docx(paragraphs):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    style = '<w:style w:type="paragraph" w:styleId="C"><w:name w:val="Source Code"/></w:style>'
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr("word/document.xml", f"<w:document {space}><w:body>{paragraphs}</w:body></w:document>")
        file.writestr("word/styles.xml", f"<w:styles {space}>{style}</w:styles>")
    return buffer.getvalue()


def test_word(paragraphs):
    run = "<w:r><w:t>{}</w:t></w:r>".format
    content = make_docx(
        f"<w:p>{run('The café’s pi')}<w:ins>{run('pe burst')}</w:ins><w:del>{run('held')}</w:del>"
        f"{run(' in the night.')}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="C"/></w:pPr>{run("code")}</w:p>'
        f"<w:tbl><w:tr><w:tc><w:p>{run(LEFT)}</w:p></w:tc></w:tr></w:tbl>"
    )
    assert paragraphs(content, "report") == [(BURST, 1), (LEFT, 2)]


def message(text, **options):
    letter = EmailMessage()
    letter["From"], letter["Subject"] = "works@example.org", "It broke, so we left"
    letter.set_content(text, **options)
    return letter


@pytest.mark.parametrize("transfer", ["8bit", "quoted-printable", "base64"])
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_mail(paragraphs, kind, transfer):
    letter = message(BURST, subtype=kind, cte=transfer, charset="mac_roman")
    for line_end in (b"\r\n", b"\r"):
        assert paragraphs(bytes(letter).replace(b"\n", line_end), "letter") == [(BURST, 7)]


def test_a_mailbox_gives_each_body_once_and_names_what_it_leaves(read, log):
    first, second = message(f"Hello.\n\n> {LEFT}"), message(BURST)
    second.add_alternative(f"<p>{BURST}</p>", subtype="html")
    second.add_attachment("A log.")
    locked = b"Content-Type: multipart/encrypted\n\nx"
    envelope = b"From works@example.org Mon Jan  4 10:00:00 2021\n"
    content = b"\n".join(envelope + bytes(one) for one in (first, locked, second))
    one, two = read(content, "inbox")
    assert (one.name, two.name, two.text.strip()) == ("inbox#1", "inbox#3", BURST)
    assert content.split(b"\n")[one.place(one.text.index(LEFT))["line"] - 1] == f"> {LEFT}".encode()
    assert log.faults == {"inbox": ["inbox, line 12: the message is encrypted; save it decrypted"]}
    assert log.left_out == {"attachments of mail": 1}


SUBRIP = (
    "1\r\n00:00:01,000 --> 00:00:02,000\r\n[thunder]\r\n<i>The café’s pipe</i> burst...\r\n\r\n"
    "2\r\n00:00:02,000 --> 00:00:03,000\r\n...in the night.\r\n- We all left.\r\n"
)
WEBVTT = (
    "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v Ida>The café’s pipe burst\nin the night.\n\n"
    "00:02.000 --> 00:03.000\nin the night.\n<v Tom>We all left.\n\nNOTE a remark\n"
)
SUBSTATION = (
    "[Script Info]\nTitle: A\n[Events]\n"
    r"Dialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\i1}The café’s pipe\Nburst in the night."
    "\n\n\n\n\nDialogue: 0,0:00:02.00,0:00:03.00,A,,0,0,0,,TOM: We all left."
)


@pytest.mark.parametrize("content", [SUBRIP, WEBVTT, SUBSTATION], ids=["srt", "vtt", "ass"])
def test_subtitles(paragraphs, content):
    assert paragraphs(content, "film") == [(BURST, 4), (LEFT, 9)]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_each_row_of_a_table_is_a_document(read, tmp_path, suffix):
    rows = [
        {"ID": 7, "Text": f'{BURST}\n\n"No", I said.', "Note": LEFT},
        {"ID": 8, "Text": LEFT, "Note": "x"},
    ]
    write_table(table := tmp_path / f"table.{suffix}", rows)
    for field, options in (("Text", {}), ("Note", {"text_field": "note"})):
        documents = read(table.read_bytes(), "rows", **options)
        assert [(one.name, one.text) for one in documents] == [(f"rows#{r['ID']}", r[field]) for r in rows]
    assert documents[0].place(0) == {"line": 1 if suffix in ("parquet", "jsonl") else 2}


@pytest.mark.parametrize("end", [20_000, -6])
@pytest.mark.parametrize("header", ["", "id,text\n"])
def test_a_cut_gzip_file_gives_every_whole_row(read, log, header, end):
    texts = [(n, f"Pipe {n**7} burst.") for n in range(3000)]
    rows = [f"{n},{text}" if header else json.dumps({"text": text}) for n, text in texts]
    packed = gzip.compress((header + "\n".join(rows)).encode())[:end]
    lines = zlib.decompressobj(31).decompress(packed).count(b"\n")
    assert len(read(packed, "rows.gz")) == lines - bool(header) > 1000
    assert log.faults["rows.gz"][0].startswith(f"rows.gz, line {lines + 1}: the file is truncated")


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: make_pdf(None), "a", "no text, such as a scan"),
        (lambda: make_pdf(body(80, LEFT), password="secret"), "a", "is an encrypted PDF"),
        (lambda: make_pdf(body(80, LEFT))[:400], "a", "truncated or damaged"),
        (lambda: make_docx("<w:p>"), "a", "not readable as a Word document"),
        (lambda: b"\xff\xd8\xff\xe0", "a.txt", "is a picture"),
        (lambda: "id,story\n1,We left.", "a.csv", "has no column 'text'; --text-field names another"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(read, log, make, name, cause):
    assert read(make(), name) == []
    (fault,) = log.faults[name]
    assert fault.startswith(name) and cause in fault


@pytest.mark.parametrize(
    ("module", "limit", "make"),
    [
        (web_pages, "MAX_HTML_CHARACTERS", lambda: "<html>Yes"),
        (markdown, "MAX_MARKDOWN_CHARACTERS", lambda: "Yes"),
        (subtitles, "MAX_SUBTITLE_CHARACTERS", lambda: WEBVTT),
        (mail, "MAX_MESSAGE_BYTES", lambda: bytes(message(LEFT))),
        (word, "MAX_WORD_XML_BYTES", lambda: make_docx("")),
        (pdf, "MAX_PDF_BYTES", lambda: make_pdf([])),
        (pdf, "MAX_PDF_PAGES", lambda: make_pdf([], [])),
    ],
)
def test_each_format_has_a_limit(read, log, monkeypatch, module, limit, make):
    monkeypatch.setattr(module, limit, 1)
    name = "a.md" if module is markdown else "a"
    assert read(make(), name) == [] and "is too large" in log.faults[name][0]


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        ('{"id": "\\ud83d", "text": "a \\ud83d b"}', "a.jsonl", {}),
        ("a +2D0- b", "a.txt", {"encoding": "utf-7"}),
    ],
)
def test_half_of_a_surrogate_pair_is_replaced(read, content, name, options):
    [document] = read(content, name, **options)
    assert document.text == "a \ufffd b"
    assert "\ud83d" not in document.name
