import bz2
import gzip
import io
import lzma
import zipfile
import zlib

import pytest
from xopen import zstd

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import streams, text
from cer_plugin.files.text import read_lines

LINES = ["plain", "", "Zoë’s café costs €3"]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]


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


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late_and_span_two_blocks(save, encoding):
    for length in range(streams.BLOCK_BYTES * 2 - 4, streams.BLOCK_BYTES * 2 + 1):
        line = "a" * length + "’ or é"
        assert list(read_lines(save(line.encode(encoding)))) == [(1, line)]


def test_another_encoding_can_be_named(save):
    path = save("дождь".encode("cp1251"))
    assert list(read_lines(path, "cp1251")) == [(1, "дождь")]
    assert list(read_lines(save("дождь", "other.txt"), "cp1251")) == [(1, "дождь")]
    for encoding, message in [("utf-8", "line 1: is not valid utf-8"), ("zlib", "unknown encoding 'zlib'")]:
        with pytest.raises(UserError, match=message):
            list(read_lines(path, encoding))


@pytest.mark.parametrize("count", [1000, 20_000])
def test_a_cut_gzip_file_gives_every_whole_line(save, count):
    cut = gzip.compress("".join(f"Line {number}\n" for number in range(count)).encode())[:-200]
    whole = zlib.decompressobj(31).decompress(cut).decode().split("\n")[:-1]
    lines = []
    with pytest.raises(InputError, match=f"line {len(whole) + 1}: the file is truncated"):
        lines.extend(line for _, line in read_lines(save(cut)))
    assert lines == whole


def test_a_name_does_not_make_a_file_compressed(save):
    assert list(read_lines(save("one", "unpacked.gz"))) == [(1, "one")]


def test_a_zip_file_stands_for_its_one_data_file(tmp_path):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/", "data/a.csv", "data/README.md", "data/.DS_Store", "__MACOSX/data/._a.csv"):
            archive.writestr(name, name)
    assert list(read_lines(path)) == [(1, "data/a.csv")]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", "")
    with pytest.raises(InputError, match=r"2 data files \('data/a.csv', 'b.csv'\)"):
        list(read_lines(path))


def test_standard_input(monkeypatch):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(b"one\n")))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped, encoding="ascii"))
    assert list(read_lines("-")) == [(1, "one")]


def test_joined_files_lose_their_byte_order_marks(save):
    assert list(read_lines(save("one\n".encode("utf-8-sig") * 2))) == [(1, "one"), (2, "one")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("café\n".encode() + "café\n".encode("cp1252"), "line 2: mixes encodings"),
        (b"fine\n\x81", "line 2: .* name its --encoding"),
        (b"a fine line\nan odd \0 line", "line 2: holds NUL"),
        (b"\xd0\xcf\x11\xe0", "old or encrypted Office file"),
        (b"caf\xe9\n" * 20_000 + "café".encode(), "line 20001: mixes UTF-8 with cp1252"),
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
    monkeypatch.setattr(streams, "UNCHECKED_EXPANSION_BYTES", 100)
    ordinary = "".join(f"Line {number} of an ordinary file.\n" for number in range(1000))
    assert len(list(read_lines(save(gzip.compress(ordinary.encode()))))) == 1000


def test_only_blank_lines_in_a_row_are_limited(save, monkeypatch):
    monkeypatch.setattr(text, "MAX_BLANK_LINES", 3)
    assert len(list(read_lines(save("a\n\n \n\n" * 3)))) == 12
    with pytest.raises(InputError, match="line 5: over 3 blank lines"):
        list(read_lines(save("a\n\n \n\n\n")))
