import itertools
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from cer_plugin.corpus.dataset.duplicates import CONTRADICTED, DUPLICATE
from cer_plugin.records import CAUSE, EFFECT, MIRROR, NO_RELATION
from cer_plugin.sampling.expansion import Augmentation, expand_batch
from cer_plugin.sampling.pair_split import PairSplit


def pair(first, second, label=CAUSE, **fields):
    return {"sentence1": first, "sentence2": second, "label": label, **fields}


def unordered(row):
    return frozenset((row["sentence1"], row["sentence2"]))


def everything(splits):
    return [row for rows in splits.values() for row in rows]


def share_nothing(splits, key):
    sets = [set(map(key, rows)) for rows in splits.values()]
    return all(one.isdisjoint(other) for one, other in itertools.combinations(sets, 2))


def test_rows_come_out_unchanged_and_shuffled(dataset, corpus):
    rows = corpus()
    rows[0] |= {"id": 7, "sentence1": "Zoë said “stop”.", "document": "not Unicode \udce9.txt"}
    rows[1]["document"] = rows[0]["document"]
    splits = dataset.build(rows)
    assert dataset.sizes == [180, 10, 10]
    assert sorted(everything(splits), key=rows.index) == rows
    documents = [row["document"] for row in splits["train"]]
    assert sum(one == other for one, other in itertools.pairwise(documents)) < 10


@pytest.mark.parametrize("seed", range(5))
def test_nothing_leaks_from_a_corpus_full_of_repeats(dataset, seed):
    chooser = random.Random(seed)
    rows = []
    for _ in range(500):
        cause, effect = (f"Event {number}." for number in sorted(chooser.sample(range(60), 2)))
        sides = (cause, effect, CAUSE) if chooser.random() < 0.5 else (effect, cause, EFFECT)
        rows.append(pair(*sides, document=f"book {chooser.randrange(40)}"))
    splits = dataset.build(rows, "--seed", seed, "--reverse", "--negatives")
    assert share_nothing(splits, unordered)
    positives = {name: [row for row in part if row["label"] != NO_RELATION] for name, part in splits.items()}
    assert share_nothing(positives, lambda row: row["document"])
    assert Counter(map(unordered, everything(positives))) == dict.fromkeys(map(unordered, rows), 2)
    negatives = [unordered(row) for row in everything(splits) if row["label"] == NO_RELATION]
    assert len(set(negatives) - set(map(unordered, rows))) == len(negatives) > 300


def test_the_seed_decides_the_output_and_the_order_of_the_input_does_not(dataset, corpus):
    rows = corpus()
    rows += [row | {"document": "second edition"} for row in rows[:30]]
    first = dataset.build(rows, "--negatives")
    random.Random(0).shuffle(rows)
    assert (
        dataset(dataset.write("a.jsonl", rows[:99]), dataset.write("b.jsonl", rows[99:]), "--negatives") == 0
    )
    assert dataset.splits == first
    other = dataset.build(rows, "--negatives", "--seed", -1)
    assert set(map(unordered, other["test"])) != set(map(unordered, first["test"]))


def test_copies_contradictions_and_echoes_are_dropped_and_counted(dataset, corpus):
    rows = [
        pair("The dam didn't hold.", "The town flooded."),
        pair("the dam did n't hold", "THE TOWN  FLOODED !"),
        pair("The town flooded.", "The dam didn’t hold.", EFFECT),
        pair("He worried.", "He slept badly."),
        pair("He slept badly.", "He worried."),
        pair("It is so.", "it is so"),
    ]
    kept = everything(dataset.build(corpus() + rows))
    assert len(kept) == 201 and sum(row in rows[:3] for row in kept) == 1
    assert dataset.manifest["left_out"] == {
        DUPLICATE: 2,
        CONTRADICTED: 2,
        "pair of one sentence with itself": 1,
    }


def test_a_sign_or_a_decimal_point_makes_another_pair(dataset, corpus):
    rows = [pair(f"The rate moved by {change}.", "Prices followed.") for change in ("-5", "5", "0.5", "05")]
    assert len(everything(dataset.build(corpus() + rows))) == 204


@pytest.mark.parametrize("options", [[], ["--reverse"]])
def test_other_columns_are_kept(dataset, corpus, options):
    rows = [row | {"Case no": n, "Seen by": ["A"], "distractor": "No."} for n, row in enumerate(corpus())]
    kept = [row for row in everything(dataset.build(rows, *options)) if not row.get("reversed")]
    assert sorted(kept, key=lambda row: row["Case no"]) == rows


def test_shares_are_of_pairs_and_hold_for_each_source(dataset, corpus):
    splits = dataset.build(corpus([150, 80, 40, *range(1, 37), *[1] * 64]) + corpus([1] * 200, "wiki"))
    for name in ("dev", "test"):
        counts = Counter(row["source"] for row in splits[name])
        assert counts["wiki"] == 10 and 45 <= counts["books"] <= 55


def test_other_shares(dataset, corpus, capsys):
    dataset.build(corpus(), "--split", "0.6/0.3/0.1")
    assert dataset.sizes == [120, 60, 20]
    for shares in ("90/10", "90/10/0", "90/x/5/5", "110/-5/-5"):
        with pytest.raises(SystemExit):
            dataset("input", "--split", shares)
        assert "three numbers above 0" in capsys.readouterr().err


def test_three_documents_fill_three_splits(dataset, corpus):
    dataset.build(corpus([30, 50, 20]))
    assert dataset.sizes == [50, 30, 20]


def test_one_text_is_divided_only_when_that_is_asked_for(dataset, corpus, capsys):
    parts = ["book.txt", *(f"book.txt#part {n}" for n in range(2, 21))]
    rows = [row | {"document": parts[n // 5]} for n, row in enumerate(corpus([100]))]
    assert dataset(dataset.write("input.jsonl", rows)) == 1
    assert "--split-by pair" in capsys.readouterr().err
    whole = dataset.build(rows + corpus([1] * 10, "wiki"))
    assert share_nothing(whole, lambda row: row["document"].partition("#")[0])
    assert share_nothing(dataset.build(rows, "--split-by", "part"), lambda row: row["document"])
    dataset.build(rows, "--split-by", "pair")
    assert dataset.sizes == [90, 5, 5]
    assert b"Splits share documents" in dataset.files["DATA_CARD.md"]


def test_without_documents_a_first_sentence_stays_in_one_split(dataset):
    splits = dataset.build([pair(f"Premise {number // 5}.", f"Result {number}.") for number in range(200)])
    assert dataset.sizes == [180, 10, 10] and share_nothing(splits, lambda row: row["sentence1"])


def test_exported_rows(dataset, corpus):
    rows = corpus() + corpus(source="wiki")
    plain = dataset.build(rows)
    for name, exported in dataset.build(rows, "--reverse", "--negatives", 2).items():
        assert exported[::4] == plain[name]
        assert exported[1::4] == [
            row | pair(row["sentence2"], row["sentence1"], MIRROR[row["label"]], reversed=True)
            for row in plain[name]
        ]
        sources = {sentence: row["source"] for row in plain[name] for sentence in unordered(row)}
        negatives = exported[2::4] + exported[3::4]
        assert all(row["label"] == NO_RELATION for row in negatives)
        assert all(sources[sentence] == row["source"] for row in negatives for sentence in unordered(row))
        assert sum(row["sentence1"].startswith("Effect") for row in negatives) == len(negatives) / 2
        assert dataset.manifest["splits"][name]["rows"] == len(exported)
    index, pairs = PairSplit.open(dataset.output / "dev.jsonl").indexed()
    rows = [SimpleNamespace(pair=pair, split=index) for pair in pairs]
    assert len(expand_batch(rows, Augmentation()).targets) == len(rows)


def test_test_augmented_reverses_all_but_train(dataset, corpus):
    dataset.build(corpus(), "--reverse-evaluation")
    assert dataset.sizes == [180, 20, 20]


def test_an_export_read_again_gives_the_pairs_as_written(dataset, corpus):
    exported = everything(dataset.build(corpus(), "--reverse"))
    assert dataset.build(exported) == dataset.build(corpus())


def test_too_few_partners_are_reported(dataset, corpus, caplog):
    dataset.build(corpus([1] * 20), "--negatives")
    assert "dev: 1 negatives fewer" in caplog.text


def test_negatives_are_not_added_to_negatives(dataset, corpus, capsys):
    rows = [*corpus(), pair("A gull flew past.", "The bank shut.", NO_RELATION)]
    assert rows[-1] in everything(dataset.build(rows))
    assert dataset(dataset.root / "input.jsonl", "--negatives") == 1
    assert "holds noRelation rows already" in capsys.readouterr().err
