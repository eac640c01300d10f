import bz2
import gzip
import io
import lzma

import pytest

from cer_plugin.errors import InputError
from cer_plugin.files import text
from cer_plugin.files.text import read_lines

LINES = ["plain", "", "Zoë’s café costs €3"]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(save, encoding, line_end):
    assert list(read_lines(save(line_end.join(LINES).encode(encoding)))) == list(enumerate(LINES, 1))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_known_by_content_and_a_cut_is_noticed(save, compress):
    packed = compress("\n".join(LINES).encode("utf-16"))
    assert [line for _, line in read_lines(save(packed))] == LINES
    with pytest.raises(InputError, match="truncated or damaged"):
        list(read_lines(save(packed[:-5])))


def test_standard_input(monkeypatch):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(b"one\n")))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped, encoding="ascii"))
    assert list(read_lines("-")) == [(1, "one")]


def test_joined_files_lose_their_byte_order_marks(save):
    assert list(read_lines(save("one\n".encode("utf-8-sig") * 2))) == [(1, "one"), (2, "one")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("café\n".encode() + "café\n".encode("cp1252"), "line 2: mixes UTF-8"),
        (b"fine\n\x81", "line 2: is neither UTF-8 nor Windows-1252"),
        (b"a fine line\nan odd \0 line", "line 2: holds NUL"),
        (b"PK\x03\x04", "save it as CSV"),
        ("cut short".encode("utf-16")[:-1], "damaged"),
    ],
)
def test_what_is_not_text_is_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(save(content)))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        list(read_lines(tmp_path / "absent"))
    with pytest.raises(InputError, match="cannot be opened"):
        list(read_lines(tmp_path))


def test_an_endless_line_is_refused_at_the_limit(save):
    # Were all of the 16 GiB unpacked first, this would not end.
    bomb = save(bz2.compress(b"a" * 2**22) * 2**12)
    with pytest.raises(InputError, match="line 1: longer than 67,108,864 characters"):
        list(read_lines(bomb))


def test_unpacked_size_is_limited_by_the_size_of_the_file(save, monkeypatch):
    line = b"a" * (2**20 - 1) + b"\n"
    with pytest.raises(InputError, match="line 129: unpacks to over 200 times its size"):
        sum(1 for _ in read_lines(save(bz2.compress(line) * 2**12)))
    monkeypatch.setattr(text, "UNCHECKED_EXPANSION_CHARACTERS", 100)
    ordinary = "".join(f"Line {number} of an ordinary file.\n" for number in range(1000))
    assert len(list(read_lines(save(gzip.compress(ordinary.encode()))))) == 1000


def test_only_blank_lines_in_a_row_are_limited(save, monkeypatch):
    monkeypatch.setattr(text, "MAX_BLANK_LINES", 3)
    assert len(list(read_lines(save("a\n\n \n\n" * 3)))) == 12
    with pytest.raises(InputError, match="line 5: over 3 blank lines"):
        list(read_lines(save("a\n\n \n\n\n")))
