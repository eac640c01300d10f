import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def pairs_file():
    return Path(__file__).parents[2] / "fixtures" / "pairs.jsonl"


@pytest.fixture(scope="session")
def bert_mul_config():
    return Path(__file__).parents[2] / "training_config" / "bert_mul.jsonnet"


@pytest.fixture
def train_into(run_allennlp, bert_mul_config, pairs_file, tiny_bert, monkeypatch):
    """Trains bert_mul on the fixture in a given folder, and returns its metrics."""
    monkeypatch.setenv("CER_BACKBONE", str(tiny_bert))

    def train(folder, settings=None, *options):
        paths = {"train_data_path": str(pairs_file), "validation_data_path": str(pairs_file)}
        overrides = json.dumps({**paths, "trainer.num_epochs": 1, **(settings or {})})
        run_allennlp("train", bert_mul_config, "-s", folder, "-o", overrides, *options)
        return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))

    return train


@pytest.fixture
def evaluate(run_allennlp, capsys):
    def run(*arguments):
        capsys.readouterr()
        run_allennlp("evaluate", *arguments)
        return json.loads(capsys.readouterr().out)

    return run
