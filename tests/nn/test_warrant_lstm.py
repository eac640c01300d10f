"""The batched network against the paper's equations, written out one token at a time."""

import random

import pytest
import torch

from cer_plugin.nn.warrant_lstm import ATTENTIONS, POOLINGS, WarrantLstm

WORDS, WIDTH, ARGUMENTS = 12, 5, 20  # More sentences than the LSTM runs in one group.


def naive_lstm(network, lstm, ids):
    h = c = torch.zeros(WIDTH)
    weights = torch.cat([lstm.weight_hh_l0, lstm.weight_ih_l0], dim=1).chunk(4)
    biases = (lstm.bias_hh_l0 + lstm.bias_ih_l0).chunk(4)
    outputs = []
    for x in network.words.weight[ids]:
        i, f, candidate, o = (w @ torch.cat([h, x]) + b for w, b in zip(weights, biases, strict=True))
        c = f.sigmoid() * c + i.sigmoid() * candidate.tanh()  # Eq. 1-4
        h = o.sigmoid() * c.tanh()  # Eq. 5-6
        outputs.append(h)
    return torch.stack(outputs)


def naive_scores(network, attention, reason, claim, warrants):
    def pooled(states):
        return {"last": states[-1], "max": states.amax(0), "mean": states.mean(0)}[network.pooling]

    r = naive_lstm(network, network.premise_lstm.lstm, reason)
    c = pooled(naive_lstm(network, network.premise_lstm.lstm, claim))
    if attention == "seq":
        e = torch.stack([c @ r_i for r_i in r])  # Eq. 7
        alpha = e.exp() / e.exp().sum()  # Eq. 8
        rtt = sum(a * r_i for a, r_i in zip(alpha, r, strict=True))  # Eq. 9
    else:
        m = network.attention
        mixed = torch.tanh(m.w_y.weight @ r.T + torch.outer(m.w_h.weight @ c, torch.ones(len(r))))  # Eq. 10
        alpha = (m.w.weight[0] @ mixed).softmax(0)  # Eq. 11
        rtt = torch.tanh(m.w_p.weight @ (r.T @ alpha) + m.w_x.weight @ c)  # Eq. 12-13
    vectors = [pooled(naive_lstm(network, network.warrant_lstm.lstm, ids)) for ids in warrants]
    return torch.stack([rtt @ network.w_m.weight.T @ w for w in vectors]), alpha  # Eq. 14


def build(pooling, attention):
    torch.manual_seed(0)
    network = WarrantLstm(
        torch.randn(WORDS, 4), width=WIDTH, pooling=pooling, attention=attention, dropout=0.5
    )
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    return network.eval()


def sentences(count, seed):
    draw = random.Random(seed)
    return [draw.choices(range(WORDS), k=draw.randint(1, 6)) for _ in range(count)]


@pytest.mark.parametrize("attention", ATTENTIONS)
@pytest.mark.parametrize("pooling", POOLINGS)
@torch.no_grad()
def test_a_padded_batch_follows_the_equations(pooling, attention):
    network = build(pooling, attention)
    reasons, claims, warrants = sentences(ARGUMENTS, 1), sentences(ARGUMENTS, 2), sentences(2 * ARGUMENTS, 3)
    scores, weights = network(reasons, claims, warrants)
    for row, (reason, claim) in enumerate(zip(reasons, claims, strict=True)):
        expected, alpha = naive_scores(network, attention, reason, claim, warrants[2 * row : 2 * row + 2])
        torch.testing.assert_close(scores[row], expected, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(weights[row, : len(reason)], alpha, atol=1e-4, rtol=1e-4)
        assert not weights[row, len(reason) :].any()


@pytest.mark.parametrize("attention", ATTENTIONS)
def test_every_weight_but_the_vectors_learns(attention):
    network = build("mean", attention).train()
    network(sentences(4, 1), sentences(4, 2), sentences(8, 3))[0].sum().backward()
    idle = [
        name for name, weight in network.named_parameters() if weight.grad is None or not weight.grad.any()
    ]
    assert idle == ["words.weight"]
