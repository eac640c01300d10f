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


def questions(numbers):
    question = {"ask-for": "effect", "hypothesis1": "It sold.", "hypothesis2": "It sang.", "label": 0}
    return [{"index": n, "premise": f"Lot {n} was cheap.", **question} for n in numbers]


def ids(dataset):
    return [{row["id"] for row in rows} for rows in dataset.splits.values()]


@pytest.mark.parametrize("options", [[], ["--split-by", "pair"]])
@pytest.mark.parametrize(
    "names",
    [("train.jsonl", "dev.jsonl", "test.jsonl"), ("My Training Set.json", "x_val2.json", "x-TEST.json")],
)
def test_files_keep_the_split_that_they_are_named_for(dataset, names, options):
    expected = [set(range(100)), set(range(100, 200)), set(range(200, 220))]
    files = [dataset.write(name, questions(numbers)) for name, numbers in zip(names, expected, strict=True)]
    assert dataset(*files, *options) == 0
    assert ids(dataset) == expected


def test_a_split_without_a_file_comes_from_train_and_other_files_are_shared_out(dataset, capsys):
    dataset.write("ecare/train.jsonl", questions(range(100)))
    folder = dataset.write("ecare/dev.jsonl", questions(range(100, 200))).parent
    assert dataset(folder) == 0
    assert dataset.sizes == [95, 100, 5] and ids(dataset)[1] == set(range(100, 200))
    assert "moved 5 pairs from train to test" in capsys.readouterr().out
    assert {row["distractor"] for row in dataset.splits["dev"]} == {"It sang."}

    held_out = dataset.write("test/a.jsonl", questions(range(200, 210))).parent
    assert dataset(folder, held_out, dataset.write("more.jsonl", questions(range(300, 400)))) == 0
    assert dataset.sizes == [190, 105, 15] and not dataset.manifest["moved"]


def test_a_lone_test_file_is_divided_only_on_request(dataset, capsys):
    file = dataset.write("test.jsonl", questions(range(100)))
    assert dataset(file) == 1
    assert "--split 90/5/5" in capsys.readouterr().err
    assert dataset(file, "--split", "90/5/5") == 0
    assert dataset.sizes == [90, 5, 5]


def test_dev_and_test_files_alone_give_nothing_to_train(dataset, capsys):
    files = dataset.write("dev.jsonl", questions(range(9))), dataset.write("test.jsonl", questions([9]))
    assert dataset(*files) == 1
    assert "no pair is left for train" in capsys.readouterr().err


def test_what_a_folder_holds_besides_is_named(dataset, corpus, caplog):
    for name in ("a.jsonl", "b.dat", "more/c.jsonl", ".hidden"):
        dataset.write(f"in/{name}", corpus())
    assert dataset(dataset.root / "in") == 0
    assert "did not read b.dat, more;" in caplog.text


def test_stories_stay_whole_and_those_of_anli_are_dropped(dataset, monkeypatch, capsys):
    assert dataset(dataset.write("input.jsonl", stories(40))) == 1
    assert "--anli FILE" in capsys.readouterr().err
    splits = dataset.build(stories(40), "--keep-anli-stories")
    assert dataset.sizes == [144, 8, 8] and len({row["document"] for row in splits["test"]}) == 2

    anli = dataset.write("data/anli/dev.jsonl", [{"obs1": "Story 3, step 1.", "obs2": "Story 3, step 5."}])
    by_option = dataset.build(stories(40), "--anli", anli)
    assert dataset.manifest["left_out"] == {IN_ANLI: 1}
    assert not any(row["id"] == "s3" for rows in by_option.values() for row in rows)
    monkeypatch.setenv("CER_DATA", str(dataset.root / "data"))
    assert dataset.build(stories(40)) == by_option
