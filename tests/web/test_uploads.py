import gzip
import io
import json
import multiprocessing
import tempfile
import time

import pandas as pd
import pytest
from fpdf import FPDF

from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog

SENTENCE = "The pump stopped because the fuse had blown."


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


def pdf():
    book = FPDF()
    book.set_font("Helvetica")
    for text in ("Nothing happened on Monday.", SENTENCE):
        book.add_page()
        book.cell(text=text)
    return bytes(book.output())


def parquet():
    pd.DataFrame({"text": ["Nothing happened.", SENTENCE]}).to_parquet(file := io.BytesIO())
    return file.getvalue()


def test_files_are_read_as_the_readers_read_them(client, save):
    files = {
        "a.MD.gz": gzip.compress(f"# Title\n\n*{SENTENCE}*".encode()),
        "b": pdf(),
        "c.parquet": parquet(),
    }
    keys = []
    for name, content in files.items():
        documents = read_documents(save(content, name), ReadingLog())
        answer = client.upload(content, name).json()
        assert answer["documents"] == [{"document": each.name, "text": each.text} for each in documents]
        keys.append(answer["upload"])
    links = client.post("links", uploads=keys, stated_only=True).json()["links"]
    assert [(link.get("line"), link.get("page")) for link in links[:2]] == [(3, None), (None, 2)]
    assert len(links) == 3


def test_a_name_is_only_a_name(client, save, tmp_path):
    name = str(save("Not for clients.", "private.txt"))
    answers = [client.upload(SENTENCE.encode(), name).json() for _ in range(2)]
    assert answers[0]["documents"] == [{"document": name, "text": SENTENCE}]
    assert (tmp_path / "private.txt").read_bytes() == b"Not for clients."
    links = client.post("links", uploads=[answer["upload"] for answer in answers]).json()["links"]
    assert [link["document"] for link in links] == [name, f"{name} (2)"]


def test_a_damaged_row_is_reported_and_the_others_are_kept(client):
    rows = [{"note": SENTENCE, "id": "a"}, {"note": "Half \ud83d.", "id": "\ud83d"}]
    content = "".join(f"{json.dumps(row)}\n" for row in rows).encode() + b'{"note": '
    refused = client.upload(content, "notes.jsonl")
    assert refused.status_code == 422 and "the option text_field" in refused.json()["detail"]
    answer = client.upload(content, "notes.jsonl", text_field="note").json()
    assert answer["documents"][0]["text"] == SENTENCE and "notes.jsonl, line 3" in answer["faults"][-1]
    assert answer["documents"][1] == {"document": "notes.jsonl#\ufffd", "text": "Half \ufffd."}
    assert client.post("links", uploads=[answer["upload"]], graph=True).status_code == 200


def test_a_fault_may_quote_what_is_not_unicode(client):
    answer = client.upload(b'{"text": "It rained."}\n{"\\ud83d": 1}\n', "a.jsonl").json()
    assert "ud83d" in answer["faults"][0]


def test_what_cannot_be_read_is_refused_by_name(serve):
    client = serve(file_bytes=5000, unpacked_bytes=10**5, characters=1000)
    for content, status, words in [
        (b"", 422, "my file: holds no text"),
        (b"%PDF-1.4 cut", 422, "my file: is a PDF that is truncated"),
        (b"a" * 5001, 413, "5,000 bytes"),
        (gzip.compress(b"a " * 501), 413, "my file has more than 1,000 characters"),
        (gzip.compress(b" " * 10**6), 413, "my file has more than 100,000 bytes when unpacked"),
    ]:
        answer = client.upload(content, "my file")
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
    assert client.upload(b"It rained.", "a", encoding="\0").status_code == 422
    assert client.request("POST", "/api/uploads", files={"file": b"It rained."}).status_code == 415


def test_a_reader_that_takes_too_long_is_ended(serve):
    others = set(multiprocessing.active_children())
    assert serve(reading_seconds=0.01).upload(pdf(), "slow.pdf").status_code == 413
    assert set(multiprocessing.active_children()) <= others


def test_a_reader_that_dies_costs_only_its_own_request(client):
    others = set(multiprocessing.active_children())
    connection = client.connect()
    connection.request("POST", "/api/uploads?name=a.pdf", pdf())
    while not (readers := set(multiprocessing.active_children()) - others):
        time.sleep(0.001)
    readers.pop().kill()
    assert connection.getresponse().status == 422
    assert client.get("/health").ok
