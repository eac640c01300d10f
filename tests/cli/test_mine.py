import contextlib
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from filelock import FileLock

from cer_plugin.cli import main

CHUNKS = ["--chunk-mb", "0.002", "--quiet"]
PAGES = 600
STORED = Path(__file__).parents[2] / "fixtures" / "mined_v1"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """One dump of many chunks, and a small book."""
    folder = tmp_path_factory.mktemp("corpus")
    pages = (
        f'<doc id="{n}" title="Farm {n}">\nThe farm lost {n} sheep, so the owner sold it. '
        f"It was so sad. He wept because he had loved it for {n} days.\n</doc>\n"
        for n in range(2, PAGES + 2)
    )
    (folder / "wiki").mkdir()
    (folder / "wiki" / "dump.gz").write_bytes(gzip.compress("".join(pages).encode()))
    (folder / "books").mkdir()
    (folder / "books" / "mill.txt").write_text("The wheel broke. Hence the mill closed.", encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def clean_run(corpus, tmp_path_factory):
    output = tmp_path_factory.mktemp("clean")
    assert mine(corpus, output) == 0
    return result(output)


@pytest.fixture
def book(tmp_path):
    (tmp_path / "books").mkdir()
    path = tmp_path / "books" / "mill.txt"
    path.write_text("The wheel broke, so the mill closed.", encoding="utf-8")
    return path


def mine(inputs, output, *options):
    return main(["mine", str(inputs), "-o", str(output), "--workers", "1", *CHUNKS, *options])


def command(inputs, output, *options):
    return [sys.executable, "-m", "cer_plugin.cli", "mine", str(inputs), "-o", str(output), *CHUNKS, *options]


def result(output):
    files = [output / "stats.json", *(output / "pairs").iterdir()]
    return {file.name: file.read_text(encoding="utf-8") for file in files}


def rows(files):
    return [
        json.loads(line)
        for name in sorted(files.keys() - {"stats.json"})
        for line in files[name].splitlines()
    ]


@contextlib.contextmanager
def half_way(corpus, output):
    """A run on two workers that has mined some chunks. Whatever is left of it afterwards is killed."""
    arguments = command(corpus, output, "--workers", "2")
    with subprocess.Popen(arguments, start_new_session=True, stderr=subprocess.PIPE, text=True) as process:
        try:
            while len(list(output.glob(".work/mined/*.json"))) < 2:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_pairs_and_stats(clean_run):
    assert len(clean_run) > 20, "one file is cut into many chunks"
    assert rows(clean_run)[1] == {
        "sentence1": "The farm lost 2 sheep.",
        "sentence2": "The owner sold it.",
        "label": "isCauseOf",
        "marker": "so",
        "document": "wiki/dump.gz#Farm 2",
        "source": "wiki",
        "line": 2,
    }
    stats = json.loads(clean_run["stats.json"])
    assert stats["format_version"] == 1
    assert stats["pairs"] == len(rows(clean_run)) == 2 * PAGES + 1
    assert stats["markers"]["Hence"] == {"books": 1, "wiki": 0}
    assert stats["labels"]["isEffectOf"] == {"books": 0, "wiki": PAGES}
    assert stats["rejections"] == {"degree": PAGES}


def test_prints_the_papers_tables_and_progress(book, tmp_path, capsys):
    assert main(["mine", str(book), "-o", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    table = [line.split() for line in printed.out.splitlines()]
    assert ["Relation", "books", "Total"] in table and ["isCauseOf", "1", "1"] in table
    assert ["so", "1", "1"] in table and ["To", "this", "end", "0", "0"] in table
    assert "100%" in printed.err


def test_resuming_after_a_kill_gives_the_clean_result(corpus, clean_run, tmp_path):
    with half_way(corpus, tmp_path) as process:
        process.kill()
        process.communicate(timeout=30)  # The workers share the pipe, so it closes only if they stop too.
    assert not (tmp_path / "stats.json").exists()
    finished = [tmp_path / "pairs" / f"{record.stem}.jsonl" for record in tmp_path.glob(".work/mined/*.json")]
    written = [file.stat().st_mtime_ns for file in finished]
    (tmp_path / "pairs" / ".00001-00030.jsonl.1234.partial").touch()

    assert mine(corpus, tmp_path) == 0
    assert result(tmp_path) == clean_run
    assert [file.stat().st_mtime_ns for file in finished] == written


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
def test_a_killed_worker_is_an_error_and_not_a_hang(corpus, tmp_path):
    with half_way(corpus, tmp_path) as process:
        listings = Path(f"/proc/{process.pid}/task").glob("*/children")
        children = [pid for listing in listings for pid in listing.read_text(encoding="ascii").split()]
        workers = [pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        assert all("libtorch" not in Path(f"/proc/{pid}/maps").read_text(encoding="utf-8") for pid in workers)
        os.kill(int(workers[0]), signal.SIGKILL)
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 1
    assert "a worker was killed" in errors and "Traceback" not in errors


def test_lost_pairs_are_mined_again(book, tmp_path):
    mine(book, tmp_path / "out")
    before = result(tmp_path / "out")
    next(tmp_path.glob("out/pairs/*")).unlink()
    assert mine(book, tmp_path / "out") == 0
    assert result(tmp_path / "out") == before


def test_changed_inputs_and_rules_are_refused_until_forced(book, tmp_path, capsys):
    output = tmp_path / "out"
    assert mine(book, output) == mine(book, output) == 0
    assert mine(book, output, "--markers", "all") == 1
    assert "the rules have changed" in capsys.readouterr().err
    book.write_text("The river rose, so the bridge fell down.", encoding="utf-8")
    assert mine(book, output) == 1
    assert "mill.txt has changed" in capsys.readouterr().err
    assert mine(book, output, "--force") == 0
    assert [row["sentence1"] for row in rows(result(output))] == ["The river rose."]


def test_an_unreadable_file_is_named_and_the_rest_is_mined(book, tmp_path, capsys):
    book.with_name("cut.gz").write_bytes(gzip.compress(b"Some text.\nMore.")[:-6])
    book.with_name("gone.txt").symlink_to("nowhere")
    for _ in range(2):
        assert mine(book.parent, tmp_path / "out") == 1
        errors = capsys.readouterr().err
        assert "cut.gz, line 2: the file is truncated" in errors and "gone.txt: no such file" in errors
    stats = json.loads(result(tmp_path / "out")["stats.json"])
    assert (stats["pairs"], stats["unreadable_files"]) == (1, 2)
    assert not [file for file in tmp_path.glob("out/**/*.json") if bytes(tmp_path) in file.read_bytes()]


@pytest.mark.parametrize(
    "name", ["pairs/mine.jsonl", "pairs/00000-00000.jsonl", "stats.json", ".work/logs/a"]
)
def test_force_leaves_a_folder_that_is_not_a_corpus(book, tmp_path, save, capsys, name):
    theirs = save("{}", f"out/{name}")
    assert mine(book, tmp_path / "out", "--force") == 1
    assert f"{theirs} was not written by `cer mine`" in capsys.readouterr().err
    assert theirs.read_bytes() == b"{}"


def test_what_the_user_added_to_a_corpus_or_corrected_in_it_is_kept(book, tmp_path, save, capsys):
    shutil.copytree(STORED, tmp_path / "out")
    added = save("{}", "out/pairs/mine.jsonl")
    assert mine(book, tmp_path / "out") == 1
    assert mine(book, tmp_path / "out", "--force") == 0
    assert added.exists() and b"The wheel broke." in (tmp_path / "out/pairs/00000-00000.jsonl").read_bytes()

    corrected = save("corrected", "out/pairs/00000-00000.jsonl")
    assert mine(book, tmp_path / "out") == 1
    assert "has changed since it was mined" in capsys.readouterr().err
    assert corrected.read_bytes() == b"corrected"

    copied = save("{}", "out/pairs/00009-00000.jsonl")
    assert mine(book, tmp_path / "out", "--force") == 1
    assert copied.exists() and corrected.exists()


def test_mining_changes_nothing_in_the_callers_process(book, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    before = dict(os.environ), list(sys.meta_path)
    assert mine(book, tmp_path / "out") == 0
    assert (dict(os.environ), sys.meta_path) == before


def test_two_runs_cannot_share_a_folder(book, tmp_path, capsys):
    with FileLock(tmp_path / "out" / ".work" / "lock"):
        assert mine(book, tmp_path / "out") == 1
    assert "another `cer mine`" in capsys.readouterr().err


def test_a_local_ray_cluster_gives_the_same_result(corpus, clean_run, tmp_path):
    arguments = command(corpus, tmp_path, "--executor", "ray", "--ray-address", "local", "--workers", "2")
    with tempfile.TemporaryDirectory() as scratch:  # pytest's folders are too long for Ray's sockets.
        environment = {**os.environ, "RAY_TMPDIR": scratch, "TMPDIR": scratch}
        finished = subprocess.run(arguments, capture_output=True, text=True, timeout=300, env=environment)
        logs = {file.name for file in Path(scratch).glob("ray/session_2*/logs/*")}
    assert finished.returncode == 0, finished.stderr
    assert "raylet.out" in logs and "dashboard.log" not in logs, "the API server contacts metadata addresses"
    assert result(tmp_path) == clean_run


def test_slurm_jobs_give_the_same_result(corpus, clean_run, tmp_path, slurm):
    assert mine(corpus, tmp_path / "my corpus", "--executor", "slurm", "--workers", "2") == 0
    assert result(tmp_path / "my corpus") == clean_run
    assert [job["job-name"] for job in slurm.jobs()] == ["cer-read", "cer-mine", "cer-merge"]
    assert [job.get("dependency") for job in slurm.jobs()] == [None, "afterok:1", "afterok:2"]


def test_a_corpus_in_a_newer_format_is_not_resumed(book, tmp_path, capsys):
    assert mine(book, tmp_path / "out") == 0
    (tmp_path / "out/stats.json").write_text('{"format_version": 2}', encoding="utf-8")
    assert mine(book, tmp_path / "out") == 1
    assert "mined corpus format version 2" in capsys.readouterr().err
