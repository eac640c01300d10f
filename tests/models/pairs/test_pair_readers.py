import json
from pathlib import Path

import pytest
from allennlp.data import DatasetReader, Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.dataset_readers.dataset_reader import WorkerInfo

from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.errors import InputError

PAIRS = Path(__file__).parents[3] / "fixtures" / "pairs.jsonl"
IDS = [f"p{number}" for number in range(1, 17)]
COPA_ROW = {
    "premise": "The path was icy.",
    "choice1": "The postman slipped.",
    "choice2": "The postman sang.",
    "question": "effect",
    "label": 0,
    "idx": 0,
}


def ids(instances):
    return [instance["pairs"].pair.id for instance in instances]


def test_one_row_gives_one_instance():
    assert ids(PairReader().read(PAIRS)) == IDS


def test_each_worker_gets_its_own_rows():
    for worker in range(3):
        reader = PairReader()
        reader._set_worker_info(WorkerInfo(3, worker))
        assert ids(reader.read(PAIRS)) == IDS[worker::3]


@pytest.mark.parametrize("in_memory", [None, 4])
def test_worker_processes_give_every_row_once_and_share_its_split(in_memory):
    loader = MultiProcessDataLoader(
        PairReader(), PAIRS, batch_size=3, num_workers=2, max_instances_in_memory=in_memory
    )
    loader.index_with(Vocabulary())
    rows = [row for batch in loader for row in batch["pairs"]]
    assert sorted(row.pair.id for row in rows) == sorted(IDS)
    assert len({id(row.split) for row in rows}) == 1


def test_rows_are_streamed(tmp_path):
    path = tmp_path / "pairs.jsonl"
    path.write_bytes(PAIRS.read_bytes() + b"{broken\n")
    instances = PairReader().read(path)
    assert ids([next(instances)]) == ["p1"]
    with pytest.raises(InputError, match="line 17"):
        list(instances)


def test_a_row_limit_is_announced(caplog):
    assert ids(PairReader(max_instances=3).read(PAIRS)) == IDS[:3]
    assert "at most 3 pairs" in caplog.text


def test_a_named_reader_insists_on_its_corpus(tmp_path):
    path = tmp_path / "copa.jsonl"
    path.write_text(json.dumps(COPA_ROW), encoding="utf-8")
    for name in ("copa", "sentence_pairs"):
        [instance] = DatasetReader.by_name(name)().read(path)
        assert instance["pairs"].pair.cause_and_effect == ("The path was icy.", "The postman slipped.")
    with pytest.raises(InputError):
        list(DatasetReader.by_name("copa")().read(PAIRS))


def test_rows_can_be_bucketed_by_length():
    from allennlp.data.samplers import BucketBatchSampler

    loader = MultiProcessDataLoader(PairReader(), PAIRS, batch_sampler=BucketBatchSampler(8, padding_noise=0))
    loader.index_with(Vocabulary())
    short, long = sorted(sorted(map(len, batch["pairs"])) for batch in loader)
    assert short[-1] <= long[0]
