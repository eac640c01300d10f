"""Excel and Parquet, read and written."""

import csv
import datetime
import decimal
import gzip
import io
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import streams
from cer_plugin.files.header import Layout
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.files.table_writer import write_table
from cer_plugin.files.tables import read_rows

TABLE = [["one", "two"], ["a", "b"]]
ROWS = [
    {"one": "=1+1", "two": '-5 °C,\n"cold"', "n": 1, "mixed": 1},
    {"one": "#N/A?\x1b", "two": "_x0041_", "n": 2.5, "mixed": "007", "late": [1], "id": 10**20},
]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def zipped(content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("table", content)
    return saved.getvalue()


def read(path, **options):
    return [row.as_typed() for row in read_rows(path, [Layout(("one", "two"))], ReadOptions(**options))]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zipped])
@pytest.mark.parametrize("piped", [False, True])
def test_a_table_however_it_is_packed(save, monkeypatch, pack, piped):
    for content in (
        workbook(notes=[["Read me"]], data=TABLE),
        parquet(one=["a"], two=["b"]),
        b"one,two\na,b",
    ):
        monkeypatch.setattr(
            "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(pack(content))), "ascii")
        )
        assert read("-" if piped else save(pack(content))) == [{"one": "a", "two": "b"}]


def test_a_sheet_as_people_keep_it(save):
    header, day = [None, "Two", "One", "when"], datetime.datetime(2024, 1, 31)
    rows = [["Survey"], [], header, [7.0, "b", 1984, day], [], ["Survey"], header, [None, "d", "c"]]
    assert read(save(workbook(data=rows))) == [
        {"column1": 7, "Two": "b", "One": "1984", "when": "2024-01-31"},
        {"column1": "", "Two": "d", "One": "c", "when": ""},
    ]


def test_one_of_several_sheets_must_be_named(save):
    path = save(workbook(train=TABLE, notes=[["x"]], dev=[TABLE[0], ["c", "d"]]))
    with pytest.raises(InputError, match=r"the sheets 'train', 'dev' .* --sheet"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'test'; it has 'train', 'notes', 'dev'"):
        read(path, sheet="test")
    assert read(path, sheet="Dev") == [{"one": "c", "two": "d"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(data=[["x", "y"], *TABLE]), "line 1: looks like a row of data"),
        (workbook(data=[*TABLE, ["#REF!", "b"]]), "line 3: 'one' holds the error #REF!"),
        (workbook(data=[["one"]]), "line 1: in the sheet 'data', .* no column 'two'"),
        (workbook(data=TABLE)[:-100], "truncated or damaged"),
        (workbook(data=TABLE).replace(b"sheet1.xml", b"sheet1.xmm"), "empty"),
        (parquet(one=["a"])[:-10], "not readable as Parquet"),
    ],
    ids=range(6),
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


def test_a_workbook_that_unpacks_too_far_is_not_opened(save, monkeypatch):
    monkeypatch.setattr(streams, "UNCHECKED_EXPANSION_BYTES", 0)
    monkeypatch.setattr(streams, "MAX_EXPANSION", 1)
    with pytest.raises(InputError, match="unpacks to over"):
        read(save(workbook(data=TABLE)))


def test_parquets_own_types_become_json(save):
    content = parquet(day=[datetime.date(2024, 1, 31)], price=[decimal.Decimal("1.10")], gap=[float("nan")])
    assert read(save(content)) == [{"day": "2024-01-31", "price": "1.10", "gap": None}]


@pytest.mark.parametrize(
    ("suffix", "first", "second"),
    [
        ("jsonl", {}, {}),
        ("XLSX", {"late": "", "id": ""}, {"late": "[1]", "id": str(10**20)}),
        ("parquet", {"mixed": "1", "late": None, "id": None}, {"late": "[1]", "id": str(10**20)}),
    ],
)
def test_what_is_written_is_read_back(tmp_path, suffix, first, second):
    write_table(path := tmp_path / f"out.{suffix}", iter(ROWS))
    assert read(path) == [ROWS[0] | first, ROWS[1] | second] and list(tmp_path.iterdir()) == [path]


def test_no_text_becomes_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-5 °C"]
    for name in ("out.csv", "out.xlsx"):
        write_table(tmp_path / name, ({"=a": text} for text in texts))
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=a", "'=1+1", "'@SUM(A1)", "-5 °C"]
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=a", *texts]]


@pytest.mark.parametrize(
    ("name", "message"), [("a.xlsx", "row 2: .* 32,767 char"), ("a.xls", "cannot write")]
)
def test_what_a_format_cannot_hold_is_refused(save, name, message):
    path = save("old", name)
    with pytest.raises(UserError, match=message):
        write_table(path, [{"one": "a" * 2**15}])
    assert path.read_bytes() == b"old"
