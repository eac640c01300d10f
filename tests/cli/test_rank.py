import io
import json
import sys

import pytest

from cer_plugin import CausalScorer
from cer_plugin.cli import main

CANDIDATES = ["The path was closed.", "A fuse blew.", "The café flooded."]


@pytest.fixture
def candidates(tmp_path):
    path = tmp_path / "candidates.txt"
    path.write_text("\r\n\r\n".join(CANDIDATES), encoding="utf-16")
    return path


@pytest.fixture
def rank(pair_archive, candidates, capsys):
    def run(*options, archive=pair_archive):
        capsys.readouterr()
        status = main(
            ["rank", str(archive), "It rained.", "--candidates", str(candidates), *map(str, options)]
        )
        return status, *capsys.readouterr()

    return run


def test_text_outside_the_locale_is_escaped(rank, monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, encoding="ascii", write_through=True))
    assert rank()[0] == 0
    assert rb"The caf\xe9 flooded." in written.getvalue()


def test_json_lines_equal_the_scorer(rank, pair_archive):
    expected = CausalScorer.load(pair_archive).rank("It rained.", CANDIDATES, "cause", 2)
    status, output, _ = rank("--relation", "cause", "--top", 2, "--json")
    assert status == 0
    assert [json.loads(line) for line in output.splitlines()] == [
        {
            "index": item.index,
            "line": 2 * item.index + 1,
            "text": item.text,
            "score": pytest.approx(item.score),
            "scored": True,
        }
        for item in expected
    ]


def test_control_characters_are_shown_as_text(rank, candidates):
    candidates.write_text("a\x1b[2Jb\n", encoding="utf-8")
    assert rank()[1].endswith("\ta\\x1b[2Jb\n")


def test_the_cache_is_reused_extended_and_rebuilt(rank, pair_archive, candidates, tmp_path):
    cache = tmp_path / "cache"
    plain = rank()[1]
    assert rank("--cache", cache)[1] == plain
    written = cache.read_bytes()
    assert rank("--cache", cache)[1] == plain
    assert cache.read_bytes() == written
    candidates.write_text("Something new.\n", encoding="utf-8")
    rank("--cache", cache)
    saved = CausalScorer.load(pair_archive).load_cache(cache)
    assert all(text in saved for text in [*CANDIDATES, "Something new."])
    assert "rebuilding it" in rank("--cache", cache, "--precision", "int8")[2]


def test_another_file_is_not_overwritten_as_a_cache(rank, save):
    notes = save("My notes.")
    status, _, errors = rank("--cache", notes)
    assert (status, notes.read_bytes()) == (1, b"My notes.")
    assert "not a sentence cache" in errors


def test_an_empty_list_is_an_error(rank, candidates):
    candidates.write_text("\n", encoding="utf-8")
    assert rank() == (1, "", f"error: {candidates}: the file is empty\n")


def test_a_long_candidate_is_named_by_its_line_or_marked(rank, candidates):
    candidates.write_text("Go.\n\n" + "the " * 600, encoding="utf-8")
    status, output, errors = rank()
    assert (status, output) == (1, "") and "line 3" in errors and "--truncate" in errors
    rows = map(json.loads, rank("--truncate", "--json")[1].splitlines())
    assert {row["line"]: row["truncated"] for row in rows} == {1: False, 3: True}


def test_a_killed_runs_scratch_file_is_cleared(rank, tmp_path):
    rank("--cache", tmp_path / "c.db")
    (tmp_path / ".c.db.0123abcd.partial").write_bytes(b"half")
    rank("--cache", tmp_path / "c.db")
    assert not list(tmp_path.glob(".*"))


def test_a_model_with_nothing_to_cache_still_ranks(rank, train_config, tmp_path):
    status, output, errors = rank("--cache", tmp_path / "c.db", archive=train_config("bert"))
    assert (status, len(output.splitlines())) == (0, 3) and "nothing to keep" in errors
    assert not (tmp_path / "c.db").exists()
