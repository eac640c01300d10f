import pickle

import pytest

from cer_plugin.errors import UserError
from cer_plugin.sampling.pair_split import PairSplit


def table(numbers):
    return "sentence1,sentence2,label,document\n" + "".join(
        f"A{n},B{n},isCauseOf,d{n // 2}\n" for n in numbers
    )


def test_a_folder_gives_its_data_files_in_order(save):
    for name in ("README.md", "._a.csv", "~$a.csv"):
        save("not data", name)
    save(table([2]), "b.CSV")
    folder = save(table([1]), "a.csv.gz").parent
    assert [pair.sentence1 for pair in PairSplit.open(folder).pairs()] == ["A1", "A2"]


def test_parts_divide_the_documents(save):
    path = save(table(range(2000)))
    train, dev = ([*PairSplit.open({"path": path, "part": part}).pairs()] for part in ("train", "dev"))
    assert len(train) + len(dev) == 2000 and 60 < len(dev) < 140
    assert {pair.document for pair in train}.isdisjoint(pair.document for pair in dev)


def test_one_object_serves_a_file_until_it_changes(save):
    split = PairSplit.open(save(table([1])))
    assert pickle.loads(pickle.dumps(split)) is split and not split.negatives.is_known("A2", "B2")
    assert PairSplit.open(save(table([1, 2]))).negatives.is_known("A2", "B2")


def test_faults_are_named(save, tmp_path):
    for path, message in [
        (tmp_path, "holds no data files"),
        (tmp_path / "ecare/dev.jsonl", "no such file; get it with `cer fetch ecare"),
        ({"path": tmp_path, "part": "test"}, '"train", "dev", "odd" or "even"'),
    ]:
        with pytest.raises(UserError, match=message):
            PairSplit.open(path)
    with pytest.raises(UserError, match="line 2: 'label' is missing"):
        PairSplit.open(save("sentence1,sentence2\nA,B")).require_labels()
