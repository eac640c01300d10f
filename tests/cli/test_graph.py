import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import pytest
from filelock import FileLock

from cer_plugin.cli import main
from cer_plugin.errors import UserError
from cer_plugin.graph.folder import OWN_FILES, read_graph, stored_documents
from cer_plugin.graph.plan import Method
from cer_plugin.jobs import running

STORED = Path(__file__).parents[2] / "fixtures" / "graph_v1"
MILL = "The wheel broke, so the mill closed."


def run_here(task):
    future = Future()
    future.set_result(task.run())
    return future


@pytest.fixture
def here(monkeypatch):
    """Runs the tasks in this process, since each worker would take seconds to load the tagger."""
    monkeypatch.setattr(
        running, "open_pool", lambda *_: nullcontext(SimpleNamespace(capacity=1, submit=run_here))
    )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def graph(inputs, output, *options):
    return main(["graph", str(inputs), "-o", str(output), "--quiet", *map(str, options or ["--stated-only"])])


def rows(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def result(folder):
    return {name: (folder / name).read_bytes() for name in OWN_FILES}


def effects(folder):
    return [row["effect"]["text"] for row in rows(folder / "links.jsonl")]


def test_offsets_names_and_lines_are_exact(here, save, out):
    text = "🙂 Cafe\u0301\u2028news.\r\n\r\nThe disk was full, so the\r\nhub stopped."
    save(text, "in/notes.txt")
    save(f"# Title\n\nText.\n\n{MILL}", "in/mill.md")
    table = save(f'id,text\n7,"{MILL}"\n7,"The hub stopped, so the users left."\n', "in/rows.csv")
    assert graph(table.parent, out) == 0
    texts = {row["document"]: row["text"] for row in rows(out / "documents.jsonl")}
    assert texts["notes.txt"] == text
    links = rows(out / "links.jsonl")
    assert [(row["document"], row["line"], row["score"]) for row in links] == [
        *[("mill.md", 5, None), ("notes.txt", 3, None), ("rows.csv#7", 2, None), ("rows.csv#7 (2)", 3, None)]
    ]
    for row in links:
        for span in (row["cause"], row["effect"]):
            assert texts[row["document"]][span["start"] : span["end"]] == span["text"]
    merged = read_graph(out)
    assert [event.label for event in merged.chains()[0]] == [
        "The disk was full",
        "The hub stopped",
        "the users left",
    ]
    assert dict(nx.read_graphml(out / "graph.graphml").nodes("label")) == {
        e.id: e.label for e in merged.events
    }


def test_a_document_of_many_chunks_keeps_its_offsets(here, save, out):
    text = f"{MILL}\n\n" + "Nothing else happened here.\n\n" * 12_000 + "The river rose, so the bridge fell."
    assert graph(save(text), out) == 0
    last = rows(out / "links.jsonl")[-1]
    assert (last["cause"]["start"], last["line"]) == (text.index("The river"), 24_003)


def test_a_rerun_follows_the_inputs_and_the_options(here, save, out, pair_archive, caplog):
    book = save(MILL)
    assert graph(book, out) == graph(book, out) == 0
    assert "is up to date" in caplog.text
    before = book.stat()
    save(MILL.replace("mill", "farm"))
    os.utime(book, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert graph(book, out) == 0
    assert effects(out) == ["the farm closed"]
    (out / "graph.html").unlink()
    assert graph(book, out) == 0
    assert (out / "graph.html").exists()
    assert graph(book, out, "--model", pair_archive, "--no-gpu") == 0
    assert 0 < rows(out / "links.jsonl")[0]["score"] < 1
    assert [path.name for path in (out / ".cer-graph").iterdir()] in ([], ["lock"])


@pytest.mark.parametrize("output", ["in", "in/out"])
def test_results_among_the_inputs_are_not_read_back(here, save, tmp_path, output):
    save(MILL, "in/books/mill.txt")
    assert graph(tmp_path / "in", tmp_path / output) == 0
    first = result(tmp_path / output)
    assert graph(tmp_path / "in", tmp_path / "in" / "another") == 0
    for inputs in ("in", "in/*"):
        assert graph(tmp_path / inputs, tmp_path / output, "--stated-only", "--force") == 0
        assert result(tmp_path / output) == first


def test_nobody_elses_file_is_replaced(here, save, out, capsys):
    book, theirs = save(MILL), save(json.dumps({"text": MILL}), "theirs/documents.jsonl")
    for inputs in (book, theirs):
        assert graph(inputs, theirs.parent, "--stated-only", "--force") == 1
        assert "documents.jsonl: was not written by `cer graph`" in capsys.readouterr().err
    assert list(theirs.parent.iterdir()) == [theirs]
    assert graph(book, book) == 1
    assert book.read_text(encoding="utf-8") == MILL
    assert graph(book, out) == 0
    assert graph(out / "documents.jsonl", out) == 1
    assert "holds only results" in capsys.readouterr().err
    save("My own layout.", "out/graph.graphml")
    assert graph(book, out) == 1
    assert "graph.graphml: has been edited" in capsys.readouterr().err
    assert graph(book, out, "--stated-only", "--force") == 0
    with FileLock(out / ".cer-graph" / "lock"):
        assert graph(book, out) == 1
    assert "another `cer graph` is writing" in capsys.readouterr().err


def test_an_unreadable_file_is_named_and_the_rest_is_done(here, save, out, capsys):
    save(MILL, "in/mill.txt")
    broken = save(b"%PDF-1.4 cut short", "in/report.pdf")
    for _ in range(2):
        assert graph(broken.parent, out) == 1
        assert "error: report.pdf: " in capsys.readouterr().err
    assert "report.pdf: " in (out / "graph.html").read_text(encoding="utf-8")
    assert graph(broken, out) == 1
    assert "no document could be read" in capsys.readouterr().err
    assert effects(out) == ["the mill closed"]


def test_no_links_is_a_result_and_says_so(here, save, out, capsys):
    assert graph(save("Nothing happened."), out) == 0
    assert "No links were found in 1 document" in capsys.readouterr().out
    assert effects(out) == read_graph(out).chains() == list(nx.read_graphml(out / "graph.graphml")) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stated-only", "--model", "base"], "cannot go with --model"),
        (["--model", "huge"], "no such archive"),
    ],
)
def test_a_wrong_model_is_refused_before_any_work(save, out, capsys, options, message):
    assert graph(save(MILL), out, *options) == 1
    assert message in capsys.readouterr().err
    assert not out.exists()


def test_a_killed_run_resumes_to_the_clean_result(here, save, tmp_path, out, monkeypatch, caplog):
    for number in range(60):
        save(f"The farm lost {number} sheep, so the owner sold it.", f"in/{number}.txt")
    assert graph(save(MILL), out) == 0
    earlier = result(out)
    script = "from cer_plugin import cli, graph; import cer_plugin.graph.plan\n"
    script += "graph.plan.Method.chunk_characters = 1; cli.main()"
    arguments = ["graph", tmp_path / "in", "-o", out, "--stated-only", "--workers", "1"]
    with subprocess.Popen([sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(out.glob(".cer-graph/*/00000-00001.links")):
            time.sleep(0.005)
        process.kill()
        process.communicate(timeout=60)  # The worker shares the pipe, so it closes only if that stops too.
    assert result(out) == earlier
    monkeypatch.setattr(Method, "chunk_characters", 1)
    assert graph(tmp_path / "in", out) == graph(tmp_path / "in", tmp_path / "clean") == 0
    assert "tasks of the link stage are done" in caplog.text
    assert result(out) == result(tmp_path / "clean")


def test_slurm_writes_the_results_in_its_last_job(slurm, save, out, capsys):
    for expected in ("Submitted Slurm jobs 1, 2, 3", "1 link (1 clause)"):
        assert graph(save(MILL), out, "--stated-only", "--executor", "slurm", "--workers", 1) == 0
        assert expected in capsys.readouterr().out
    assert [job["job-name"] for job in slurm.jobs()] == ["cer-read", "cer-link", "cer-write"]


def test_format_1_opens_and_a_newer_one_is_refused(here, save, out, capsys):
    [chain] = read_graph(STORED).chains()
    assert [event.label for event in chain] == [
        "The river rose",
        "the bridge fell down",
        "the town was cut off",
    ]
    assert [document.name for document in stored_documents(STORED)] == ["flood.txt"]
    shutil.copytree(STORED, out)
    save('{"cause": 1}', "out/links.jsonl")
    with pytest.raises(UserError, match=r"links\.jsonl, line 1: is damaged"):
        read_graph(out)
    save(json.dumps({"format": "cer-graph", "format_version": 2}), "out/manifest.json")
    with pytest.raises(UserError, match="upgrade cer-plugin"):
        read_graph(out)
    assert graph(save(MILL), out, "--stated-only", "--force") == 1
    with pytest.raises(UserError, match="was not written by `cer graph`"):
        read_graph(out.parent)
