import math
import subprocess
import sys

import numpy as np
import pytest
import torch

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.packing import Packed
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.records import MIRROR_COLUMNS

SENTENCES = ["The river rose after a week of rain.", "Go.", "The footpath was closed.", "A fuse blew."]
ENCODERS = {
    "mutual": lambda backbone: SiameseEncoder(backbone),
    "one mutual layer": lambda backbone: SiameseEncoder(backbone, pair_layers=1),
    "appended": lambda backbone: SiameseEncoder(backbone, pair_layers=3, mode="append"),
    "mean": lambda backbone: SiameseEncoder(backbone, readout="mean"),
    "full": lambda backbone: SiameseEncoder(backbone, fully_connected=True),
    "infersent": lambda backbone: SiameseEncoder(backbone, pair_layers=0),
    "segment": CrossEncoder,
}


@pytest.fixture(params=ENCODERS)
def encoder(request, backbone):
    torch.manual_seed(0)
    return ENCODERS[request.param](backbone).eval()


def embed(encoder, sentences, *pairs):
    first, second = np.array(pairs).T
    return encoder(encoder.encode(encoder.tokenizer(sentences)), first, second)


def naive_block(layer, own, attended_to):
    """Eq. 2, one head and one token at a time. Gives the new states and the attention weights."""
    query = layer.project(own).chunk(3, dim=1)[0]
    _, key, value = layer.project(attended_to).chunk(3, dim=1)
    size = own.shape[1] // layer.heads
    mixed, weights = torch.zeros_like(own), torch.zeros(layer.heads, len(own), len(attended_to))
    for head in range(layer.heads):
        columns = slice(head * size, (head + 1) * size)
        for token in range(len(own)):
            scores = torch.exp(key[:, columns] @ query[token, columns] / math.sqrt(size))
            weights[head, token] = scores / scores.sum()
            mixed[token, columns] = weights[head, token] @ value[:, columns]
    update = layer.update
    middle = update.merge_norm(update.merge(mixed) + own)
    return update.contract_norm(update.contract(update.activation(update.expand(middle))) + middle), weights


@torch.no_grad()
@pytest.mark.parametrize("name", ["mutual", "one mutual layer", "appended", "mean", "full"])
def test_pair_layers_match_the_equation(backbone, name):
    encoder = ENCODERS[name](backbone).eval()
    one, two = encoder.encode(encoder.tokenizer(SENTENCES[:2])).split()
    maps = encoder.attention_maps(*SENTENCES[:2])
    for depth, layer in enumerate(encoder.layers[encoder.single_layers :]):
        both = torch.cat([one, two])
        for_one, for_two = (both, both) if name == "full" else (two, one)
        (one, forward), (two, backward) = naive_block(layer, one, for_one), naive_block(layer, two, for_two)
        torch.testing.assert_close(maps.first_to_second[depth], forward[:, :, -len(two) :])
        torch.testing.assert_close(maps.second_to_first[depth], backward[:, :, : len(one)])
    u, v = (one.mean(0), two.mean(0)) if name == "mean" else (one[0], two[0])
    expected = torch.cat([u, v, u - v, u * v])
    torch.testing.assert_close(embed(encoder, SENTENCES, (0, 1))[0], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("fully_connected", "sees_own"), [(False, False), (True, True)])
def test_only_the_full_control_attends_to_its_own_sentence(backbone, fully_connected, sees_own):
    encoder = SiameseEncoder(backbone, pair_layers=1, fully_connected=fully_connected).eval()
    sentences = encoder.encode(encoder.tokenizer(SENTENCES[:2]))
    states = sentences.values.detach().requires_grad_()
    embedding = encoder(Packed(states, sentences.spans), np.array([0]), np.array([1]))
    embedding[0, 0].backward()
    own, partner = states.grad.abs().sum(1).split(sentences.spans.lengths.tolist())
    assert (partner > 0).all()
    assert bool(own[1:].any()) == sees_own


def test_padding_and_batch_mates_change_nothing(encoder):
    together = embed(encoder, SENTENCES, (1, 3), (0, 2), (3, 1), (0, 1), (2, 2))
    for vector, (first, second) in zip(together, [(1, 3), (0, 2), (3, 1), (0, 1), (2, 2)], strict=True):
        alone = embed(encoder, [SENTENCES[first], SENTENCES[second]], (0, 1))[0]
        torch.testing.assert_close(vector, alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("consistent", [True, False])
def test_only_the_consistent_head_mirrors_exactly(encoder, consistent):
    head = RelationHead(encoder, consistent=consistent).eval()

    def probabilities(*sentences):
        encoded = encoder.encode(encoder.tokenizer(sentences))
        return head(encoder, encoded, np.array([0]), np.array([1])).softmax(-1)[0]

    gap = (
        probabilities(SENTENCES[0], SENTENCES[2]) - probabilities(SENTENCES[2], SENTENCES[0])[MIRROR_COLUMNS]
    )
    assert bool(gap.abs().max() < 1e-5) == consistent


def test_every_parameter_gets_a_gradient(encoder):
    embed(encoder.train(), SENTENCES, (0, 1), (2, 3)).square().sum().backward()
    assert [name for name, parameter in encoder.named_parameters() if parameter.grad is None] == []


def test_frozen_layers_get_none(backbone):
    encoder = SiameseEncoder(backbone, frozen_layers=1)
    embed(encoder, SENTENCES, (0, 1)).square().sum().backward()
    trained = {name[:8] for name, parameter in encoder.named_parameters() if parameter.grad is not None}
    assert trained == {"layers.1", "layers.2"}


def test_a_scratch_backbone_starts_from_the_given_vectors():
    vectors = {"rain": np.float32([1, 2, 3, 4]), "flood": np.float32([4, -3, 2, 0])}
    encoder = SiameseEncoder(Backbone.from_scratch(["rain", "flood", "x"], width=4, heads=2, vectors=vectors))
    ((_, rain, _),) = encoder.tokenizer(["Rain"])
    row = encoder.embeddings.words.weight[rain]
    torch.testing.assert_close(row / row[0], torch.tensor(vectors["rain"]))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(encoder):
    expected = embed(encoder, SENTENCES, (0, 1), (2, 3))
    on_gpu = embed(encoder.cuda(), SENTENCES, (0, 1), (2, 3))
    torch.testing.assert_close(on_gpu.cpu(), expected, atol=1e-3, rtol=0)


def test_nn_imports_neither_allennlp_nor_spacy():
    program = (
        "import pkgutil, sys, cer_plugin.nn as nn\n"
        "for module in pkgutil.iter_modules(nn.__path__): __import__(f'cer_plugin.nn.{module.name}')\n"
        "print(sorted({'allennlp', 'spacy'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
