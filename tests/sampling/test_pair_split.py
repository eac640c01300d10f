import os
import pickle
import threading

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


def test_a_received_index_is_made_once_until_its_file_changes(save):
    path = save(table([1]))
    sent = pickle.dumps(PairSplit.open(path).indexed()[0])
    assert pickle.loads(sent) is pickle.loads(sent)
    os.utime(save(table([1, 2])), (0, 0))
    assert pickle.loads(pickle.dumps(PairSplit.open(path).indexed()[0])).negatives.is_known("A2", "B2")


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[table([1, 2])], daemon=True).start()
    index, pairs = PairSplit.open(pipe).indexed()
    assert len(pairs) == 2 and index.negatives.is_known("A2", "B2")


def test_faults_are_named(save, tmp_path):
    for path, message in [
        (tmp_path, "holds no data files"),
        (tmp_path / "ecare/dev.jsonl", "no such file; get it with `cer fetch ecare"),
        ({"path": tmp_path, "part": "test"}, '"train", "dev", "odd" or "even"'),
    ]:
        with pytest.raises(UserError, match=message):
            PairSplit.open(path)


def test_a_folder_of_several_splits_is_not_read_as_one(save):
    files = [save(table([n]), name) for n, name in enumerate(["train.csv", "copa-dev.csv"])]
    with pytest.raises(UserError, match=r"holds both train\.csv and copa-dev\.csv"):
        PairSplit.open(files[0].parent)
    assert len(list(PairSplit.open(files).pairs())) == 2


def test_an_empty_part_is_an_error(save):
    with pytest.raises(UserError, match="has no rows left"):
        list(PairSplit.open({"path": save(table([1])), "part": "dev"}).pairs())
