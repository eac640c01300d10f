import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    """A file for AllenNLP's own text classification reader."""
    path = tmp_path_factory.mktemp("stock") / "reviews.jsonl"
    texts = {"good": "the concert went well", "bad": "the kettle boiled dry and the hall went dark"}
    rows = [
        {"text": f"{text} {number}", "label": label} for number in range(4) for label, text in texts.items()
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def stock_config(reviews):
    """Makes a config that names nothing of this plugin."""

    def make(**trainer):
        embedder = {"token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 4}}}
        return {
            "dataset_reader": {"type": "text_classification_json", "tokenizer": "whitespace"},
            "train_data_path": str(reviews),
            "validation_data_path": str(reviews),
            "model": {
                "type": "basic_classifier",
                "text_field_embedder": embedder,
                "seq2vec_encoder": {"type": "boe", "embedding_dim": 4},
            },
            "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": 4}},
            "trainer": {"num_epochs": 1, "optimizer": "adam", "cuda_device": -1, **trainer},
        }

    return make


@pytest.fixture(scope="session")
def train_stock(run_allennlp, tmp_path_factory):
    """Trains a config given as a dict, and returns the run's folder."""

    def train(config, *options, folder=None):
        path = tmp_path_factory.mktemp("stock") / "config.json"
        path.write_text(json.dumps(config), encoding="utf-8")
        folder = folder or path.with_name("run")
        run_allennlp("train", path, "-s", folder, *options)
        return folder

    return train


@pytest.fixture(scope="session")
def stock_archive(train_stock, stock_config):
    return train_stock(stock_config()) / "model.tar.gz"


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
