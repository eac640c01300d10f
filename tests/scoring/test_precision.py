import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.scoring import precision
from cer_plugin.scoring.int8 import Int8Linear

needs_bf16 = pytest.mark.skipif(not precision.has_bf16(torch.device("cpu")), reason="needs a CPU with bf16")


@pytest.mark.parametrize("config", ["bert_mul", "bert", "bert_infersent"])
@pytest.mark.parametrize("name", ["int8", pytest.param("bf16", marks=needs_bf16)])
def test_a_lower_precision_is_close_but_not_equal(archives, config, name, sentences, tmp_path):
    exact = CausalScorer.load(archives(config), "cpu").score_all(sentences)
    scorer = CausalScorer.load(archives(config), "cpu", name, cache_megabytes=0)
    if config != "bert":
        scorer.save_cache(tmp_path / "cache", sentences[:2])
        scorer.load_cache(tmp_path / "cache")
    assert 1e-6 < np.abs(scorer.score_all(sentences) - exact).max() < 0.04


def test_an_int8_row_does_not_depend_on_its_batch_mates():
    torch.manual_seed(0)
    layer, rows = Int8Linear(torch.nn.Linear(64, 32)), torch.randn(2, 64) * torch.tensor([[1], [1000]])
    torch.testing.assert_close(layer(rows)[:1], layer(rows[:1]))


def test_attention_in_int8_does_not_depend_on_padding_to_the_last_bit():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 4, 70, 32)
    attend = torch.nn.functional.scaled_dot_product_attention
    with precision.running("int8"):
        padded = attend(query, key, value, torch.arange(70)[None] < 21)[:1, :, :1]
        assert torch.equal(padded, attend(query[:1, :, :1], key[:1, :, :21], value[:1, :, :21]))
        assert torch.equal((query @ key.mT)[:1, :, :1], query[:1, :, :1] @ key[:1].mT)


@pytest.mark.parametrize("model", ["tiny_fast", "connective_archive"])
def test_an_int8_score_does_not_depend_on_its_batch(model, sentences, request):
    scorer = CausalScorer.load(request.getfixturevalue(model), "cpu", "int8", cache_megabytes=0)
    alone = [[scorer.score([(first, second)])[0] for second in sentences] for first in sentences]
    np.testing.assert_allclose(scorer.score_all(sentences), alone, atol=1e-6)


def test_int8_does_not_overflow_without_vnni():
    program = (
        "import torch; from cer_plugin.scoring.int8 import Int8Linear\n"
        "layer = torch.nn.Linear(256, 64).requires_grad_(False); layer.weight.fill_(1)\n"
        "rows = torch.ones(64, 256); rows[:, 0] = 0\n"
        "print(float((Int8Linear(layer)(rows) - layer(rows)).abs().max()))"
    )
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", program], env=environment)) < 0.01


@pytest.mark.parametrize(
    ("device", "name", "message"),
    [
        ("cpu", "fp8", "unknown precision"),
        ("abacus", "fp32", "unknown device"),
        ("cuda", "int8", "CPU only"),
        ("cuda:99", "fp32", "no GPU"),
        ("cpu", "bf16", "no bf16 instructions"),
    ],
)
def test_what_cannot_run_is_refused(device, name, message, monkeypatch):
    monkeypatch.setattr(precision, "has_bf16", lambda device: False)
    with pytest.raises(UserError, match=message):
        precision.choose_device(device, name)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(pair_archive, scorer, sentences):
    on_gpu = CausalScorer.load(pair_archive, "cuda").score_all(sentences)
    np.testing.assert_allclose(on_gpu, scorer.score_all(sentences), atol=1e-3)
