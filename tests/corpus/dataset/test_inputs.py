import pytest

from cer_plugin.formats.roc import IN_ANLI


def events(numbers):
    return [
        {"event": f"PersonX buys lot {n}", "xEffect": ["pays"], "xNeed": ["to bid", "none"]} for n in numbers
    ]


def stories(count):
    return [
        {"storyid": f"s{story}"} | {f"sentence{n}": f"Story {story}, step {n}." for n in range(1, 6)}
        for story in range(count)
    ]


@pytest.fixture
def mined(dataset, corpus):
    rows = corpus()
    for name, part in {"a": rows[:50], "b": [], "c": rows[50:]}.items():
        dataset.write(f"mined/pairs/{name}.jsonl", part)
    return dataset.write("mined/stats.json", [{"format_version": 1}]).parent


def test_a_mined_folder_is_read_once_however_it_is_named(dataset, mined):
    assert dataset(mined, mined / "pairs", mined / "pairs/a.jsonl") == 0
    assert dataset.sizes == [180, 10, 10]
    assert [file["pairs"] for file in dataset.manifest["inputs"]] == [50, 150]


@pytest.mark.parametrize(
    ("stats", "message"),
    [
        (None, "mining is unfinished"),
        ('{"format_version": 2}', "mined corpus format version 2, and this release reads up to 1"),
        ('{"format_v', "stats.json: is damaged"),
    ],
)
def test_a_mined_folder_must_be_whole_and_of_a_known_version(dataset, mined, capsys, stats, message):
    (mined / "stats.json").unlink()
    if stats:
        (mined / "stats.json").write_text(stats, encoding="utf-8")
    assert dataset(mined) == 1
    assert message in capsys.readouterr().err and not dataset.output.exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "the file is empty"),
        ([{"sentence1": "Rain fell.", "sentence2": "We ran."}], "line 1: 'label' is missing"),
        ([{"sentence1": "Rain.", "sentence2": "rain", "label": "isCauseOf"}], "the input has 0; left out 1"),
        (
            [{"sentence1": "Rain.", "sentence2": "Mud.", "label": "isCauseOf"}] * 5,
            "the input has 1; left out 4",
        ),
    ],
)
def test_bad_input_gives_one_line_and_no_folder(dataset, capsys, rows, message):
    assert dataset(dataset.write("input.jsonl", rows)) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not dataset.output.exists()


def test_the_pairs_folder_of_a_run_that_is_still_going_is_refused(dataset, mined, capsys):
    (mined / "stats.json").unlink()
    (mined / ".work").mkdir()
    assert dataset(mined / "pairs") == 1
    assert "mining is unfinished" in capsys.readouterr().err


def test_atomic_is_split_by_event_with_its_own_shares(dataset, corpus):
    assert dataset(dataset.write("events.jsonl", events(range(50))), dataset.write("b.jsonl", corpus())) == 0
    assert [split["sources"]["atomic"] for split in dataset.manifest["splits"].values()] == [80, 10, 10]
    assert dataset.sizes == [260, 20, 20]
    assert len({row["sentence1"] for row in dataset.splits["dev"] if row["source"] == "atomic"}) == 5
    assert dataset.manifest["left_out"] == {'tail that is "none" or empty': 50}
    assert b"CC BY 4.0" in dataset.files["DATA_CARD.md"]


def test_atomics_published_splits_are_kept_and_evaluation_wins_a_shared_event(dataset):
    again = events([9])[0] | {"xEffect": ["pays", "smiles"]}
    dataset.write("atomic/v4_atomic_trn.csv", [*events(range(4)), again])
    dataset.write("atomic/v4_atomic_dev.csv", events(range(4, 7)))
    folder = dataset.write("atomic/v4_atomic_tst.csv", events(range(7, 10))).parent
    assert dataset(folder) == 0
    lots = [{row["sentence1"][-2] for row in rows} for rows in dataset.splits.values()]
    assert lots == [set("0123"), set("456"), set("789")]
    assert dataset(folder, "--split", "80/10/10") == 0
    assert dataset.sizes[0] > 14


def test_stories_stay_whole_and_those_of_anli_are_dropped(dataset, monkeypatch, caplog):
    splits = dataset.build(stories(40))
    assert dataset.sizes == [144, 8, 8] and len({row["document"] for row in splits["test"]}) == 2
    assert "--anli" in caplog.text

    anli = dataset.write("data/anli/dev.jsonl", [{"obs1": "Story 3, step 1.", "obs2": "Story 3, step 5."}])
    by_option = dataset.build(stories(40), "--anli", anli)
    assert dataset.manifest["left_out"] == {IN_ANLI: 1}
    assert not any(row["document"] == "s3" for rows in by_option.values() for row in rows)
    monkeypatch.setenv("CER_DATA", str(dataset.root / "data"))
    assert dataset.build(stories(40)) == by_option
