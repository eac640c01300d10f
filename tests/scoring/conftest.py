import pytest
from allennlp.models.archival import load_archive

from cer_plugin import CausalScorer


@pytest.fixture(scope="session")
def archives(train_config, pair_archive):
    """Trains a config the first time that it is asked for."""
    trained = {"bert_mul": pair_archive}

    def archive(name):
        if name not in trained:
            trained[name] = train_config(name)
        return trained[name]

    return archive


@pytest.fixture
def scorer(pair_archive):
    return CausalScorer.load(pair_archive, device="cpu")


@pytest.fixture
def model(pair_archive):
    return load_archive(pair_archive).model


@pytest.fixture
def sentences():
    return [
        "The river rose.",
        "The footpath was closed after a week of heavy rain in the hills.",
        "A fuse blew.",
        "The hall went dark, and the guests went home early.",
        "Go.",
    ]


@pytest.fixture
def encoded(monkeypatch):
    """Grows by the token ids of every sentence that goes through the lower layers."""
    from cer_plugin.nn.siamese import SiameseEncoder

    seen, original = [], SiameseEncoder.encode

    def encode(self, ids):
        seen.extend(map(tuple, ids))
        return original(self, ids)

    monkeypatch.setattr(SiameseEncoder, "encode", encode)
    return seen


@pytest.fixture(autouse=True)
def random_vectors(monkeypatch):
    """ESIM stands for the models that only AllenNLP builds, and what it has learnt is of no matter here."""
    monkeypatch.setenv("CER_VECTORS", "random")
