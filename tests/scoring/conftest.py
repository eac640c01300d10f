import pytest
import torch
from allennlp.models.archival import load_archive

from cer_plugin import CausalScorer
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.nn.saved import save_network


@pytest.fixture(scope="session")
def archives(train_config, pair_archive):
    """Trains a config the first time that it is asked for."""
    trained = {"bert_mul": pair_archive}

    def archive(name):
        if name not in trained:
            trained[name] = train_config(name)
        return trained[name]

    return archive


@pytest.fixture(scope="session")
def tiny_fast(tiny_bert, tmp_path_factory):
    """An exported folder with the build of the ready model `fast`, untrained."""
    torch.manual_seed(0)
    head = {"consistent": True, "calibrated": True, "similarity": 8.0}
    encoder = {"type": "mutual", "layers": 1, "mode": "append", "readout": "start"}
    network = ClassifierNetwork.from_settings(load_pretrained(str(tiny_bert)), {"encoder": encoder, **head})
    network.head = RelationHead(network.encoder, **head)
    network.encoder.layers[-1].apply(
        lambda part: isinstance(part, torch.nn.Linear) and part.weight.data.mul_(10)
    )
    save_network(network, folder := tmp_path_factory.mktemp("fast") / "model")
    return folder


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
