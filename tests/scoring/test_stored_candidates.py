import itertools
import json
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cer_plugin import CausalScorer
from cer_plugin.cli import main
from cer_plugin.errors import InputError, UserError
from cer_plugin.scoring import cache_building, cache_file, shortlist, vector_index
from cer_plugin.scoring.cache_file import CacheFile, StaleCacheError

FIXTURES = Path(__file__).parents[2] / "fixtures"
TEXT = "The dam broke."
CANDIDATES = [
    f"The {thing} {verb} {when}."
    for thing, verb, when in itertools.product(
        ("road", "bus", "shop", "river", "hall"),
        ("froze", "closed", "rose", "shook"),
        ("early", "late", "again"),
    )
]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(cache_building, "STEP", 7)
    monkeypatch.setattr(vector_index, "BLOCK_ROWS", 16)
    monkeypatch.setattr(shortlist, "FEWEST_INDEXED", 0)


@pytest.fixture
def load(tiny_fast):
    return lambda **options: CausalScorer.load(tiny_fast, "cpu", **options)


@pytest.fixture
def path(load, tmp_path):
    load().save_cache(tmp_path / "candidates.db", CANDIDATES)
    return tmp_path / "candidates.db"


def stored_ranking(scorer, path, **options):
    return scorer.rank(TEXT, scorer.load_cache(path), **options)


def assert_alike(found, expected):
    assert [(item.text, item.scored) for item in found] == [(item.text, item.scored) for item in expected]
    assert [item.score for item in found] == pytest.approx([item.score for item in expected], abs=1e-4)


@pytest.mark.parametrize("model", ["tiny_fast", "connective_archive"])
@pytest.mark.parametrize(("size", "top_k", "count"), [(5, None, 5), (5, 9, 9), (0, None, 60)])
def test_a_file_ranks_as_its_list_does_in_any_order_of_adding(model, size, top_k, count, tmp_path, request):
    scorer = CausalScorer.load(request.getfixturevalue(model), "cpu", cache_megabytes=0)
    expected = scorer.rank(TEXT, CANDIDATES, shortlist=size)[:count]  # A whole list needs no index.
    assert_alike(scorer.rank(TEXT, CANDIDATES, top_k=count, shortlist=size), expected)
    for name, parts in {"a": [CANDIDATES], "b": [CANDIDATES[:20:-1], CANDIDATES[:30]]}.items():
        for part in parts:
            scorer.save_cache(tmp_path / name, iter(part))
        assert_alike(stored_ranking(scorer, tmp_path / name, shortlist=size, top_k=top_k), expected)


def test_a_query_encodes_only_itself_and_reads_no_list(load, path, encoded, monkeypatch):
    monkeypatch.setattr(CacheFile, "texts", None)
    ranked = stored_ranking(load(), path, shortlist=5)
    assert len(encoded) == 1 and all(CANDIDATES[item.index] == item.text for item in ranked)


def test_a_list_takes_its_embeddings_from_the_file(load, path, encoded):
    scorer = load()
    scorer.load_cache(path)
    scorer.rank(TEXT, [*CANDIDATES[10:], "Go."], top_k=3, shortlist=5)
    assert len(encoded) == 2


def test_a_stopped_build_keeps_its_steps_and_goes_on(load, path, tmp_path, encoded):
    def stopped():
        yield from CANDIDATES[:30]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load().save_cache(tmp_path / "resumed", stopped())
    encoded.clear()
    load().save_cache(tmp_path / "resumed", CANDIDATES)
    assert len(encoded) == 60 - 28
    assert_alike(*(stored_ranking(load(), file, shortlist=5) for file in (tmp_path / "resumed", path)))


def test_an_open_file_and_its_pickled_copy_find_later_candidates(load, path):
    scorer = load()
    file = scorer.load_cache(path)
    scorer.rank(TEXT, file, shortlist=1)
    load().save_cache(path, [TEXT])
    for each, stored in [(scorer, file), pickle.loads(pickle.dumps((scorer, file)))]:
        assert [item.text for item in each.rank(TEXT, stored, shortlist=1)] == [TEXT]


def test_embeddings_alone_give_the_same_ranking(load, path, tmp_path):
    load().save_cache(small := tmp_path / "small", CANDIDATES[:30], states=False)
    load().save_cache(small, CANDIDATES)
    file = load().load_cache(small)
    assert all(text in file and not file.has(text) for text in CANDIDATES)
    assert_alike(*(stored_ranking(load(), each, shortlist=5) for each in (small, path)))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE candidates SET vector = zeroblob(length(vector))",
        "UPDATE candidates SET text = text || '!'",
        "DELETE FROM candidates WHERE id < 59",
        "UPDATE codes SET codes = zeroblob(length(codes)) WHERE first_id = 21",
        "DELETE FROM codes WHERE first_id = 21",
        "DELETE FROM codes WHERE first_id = 56",
        "INSERT INTO cells SELECT id, '{', 0 FROM candidates",
        "UPDATE cer_cache SET states = 'other'",
        "DROP TABLE codes",
    ],
)
def test_damage_is_an_error_and_not_a_wrong_ranking(load, path, damage):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(damage)
    with pytest.raises(InputError, match="damaged"):
        stored_ranking(load(), path, shortlist=5)


@pytest.mark.parametrize("kind", ["cut", "database", "folder"])
def test_a_file_that_cannot_be_shown_to_be_ours_is_left_alone(load, path, kind):
    if kind == "cut":
        path.write_bytes(path.read_bytes()[:10_000])
    elif kind == "database":
        with closing(sqlite3.connect(path)) as database:
            database.executescript("ALTER TABLE cer_cache RENAME TO customers")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"not a sentence cache|not a file"):
        load().save_cache(path.parent if kind == "folder" else path, ["Go."])
    assert path.read_bytes() == before


def test_another_models_file_is_neither_searched_nor_lost_if_large(load, scorer, path, monkeypatch):
    with pytest.raises(StaleCacheError):
        scorer.rank(TEXT, load().load_cache(path))
    with pytest.raises(UserError, match=r"sentences\[1\] is empty"):
        scorer.save_cache(path, ["Go.", " "])
    monkeypatch.setattr(cache_file, "MOST_DISCARDED", 10)
    with pytest.raises(StaleCacheError, match="holds 60 candidates"):
        scorer.save_cache(path, ["Go."])
    scorer.save_cache(path, CANDIDATES[:50])
    assert len(scorer.load_cache(path)) == 50


def test_version_1_is_ranked_as_it_is_and_upgraded_when_added_to(tmp_path, encoded):
    scorer = CausalScorer.load(FIXTURES / "archive_v1.tar.gz", cache_megabytes=0)
    path = Path(shutil.copy(FIXTURES / "cache_v1.sqlite", tmp_path))
    texts = [item.text for item in stored_ranking(scorer, path)]
    scorer.save_cache(path, texts)
    assert len(texts) > 1 and path.read_bytes() == (FIXTURES / "cache_v1.sqlite").read_bytes()
    scorer.save_cache(path, ["Go."])
    found = stored_ranking(scorer, path)
    assert scorer.load_cache(path).version == 2 and len(encoded) == 3  # The query twice, and "Go."
    assert_alike(found, CausalScorer.load(FIXTURES / "archive_v1.tar.gz").rank(TEXT, [*texts, "Go."]))


def test_version_2_ranks_as_it_did(tmp_path, encoded):
    scorer = CausalScorer.load(FIXTURES / "cache_v2" / "model")
    ranked = stored_ranking(
        scorer, shutil.copy(FIXTURES / "cache_v2" / "cache.sqlite", tmp_path), shortlist=2
    )
    assert len(encoded) == 1
    assert [(item.text, item.columns, pytest.approx(item.score, abs=1e-4)) for item in ranked] == [
        ("The dam held.", {"case": "c1"}, 0.49928),
        ("The river rose.", {"case": "c0"}, 0.49906),
    ]


def test_the_commands_build_and_search_with_a_tables_columns(tiny_fast, save, tmp_path, capsys):
    cache, rows = (
        str(tmp_path / "c.db"),
        [f"c{at},{text}\n" for at, text in enumerate([*CANDIDATES, TEXT, TEXT])],
    )
    table = save("case,text\n" + "".join(rows), "c.csv")
    for added in (61, 0):
        assert main(["cache", str(tiny_fast), str(table), "-o", cache]) == 0
        assert f"Added {added} candidates" in capsys.readouterr().out
    assert main(["rank", str(tiny_fast), TEXT, "--cache", cache, "--shortlist", "1", "--json"]) == 0
    found = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(row["text"], row["case"]) for row in found] == [(TEXT, "c60"), (TEXT, "c61")]


def test_the_commands_name_what_is_wrong_and_keep_the_file(tiny_fast, path, save, capsys):
    long, before = save("\n".join([*CANDIDATES, "", "the " * 600])), path.read_bytes()
    for command, message in [
        (["cache", tiny_fast, long, "-o", path], "line 62"),
        (["cache", tiny_fast, long, "-o", long], "not a sentence cache"),
        (["cache", tiny_fast, long, "-o", path, "--precision", "int8"], "another model or precision"),
        (["rank", tiny_fast, TEXT, "--cache", path, "--precision", "int8"], "another model or precision"),
        (["rank", tiny_fast, TEXT, "--cache", f"{path}.absent"], "cer cache"),
        (["rank", tiny_fast, TEXT], "--candidates"),
    ]:
        assert main(list(map(str, command))) == 1 and message in capsys.readouterr().err
    assert path.read_bytes() == before


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_write_that_was_killed_halfway_does_no_harm(load, path, tmp_path, is_deleted):
    killed = tmp_path / "killed.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM sentences; DELETE FROM candidates;")
        for suffix in ("", "-journal")[is_deleted:]:
            shutil.copy(f"{path}{suffix}", f"{killed}{suffix}")
    load().save_cache(killed, ["Go."])
    assert load().load_cache(killed).texts() == [*([] if is_deleted else CANDIDATES), "Go."]
