"""CI runs the whole of gpu_check.py. These show that it can fail."""

import importlib
import sys
from pathlib import Path

import pytest
import torch

from cer_plugin.nn.packing import Spans


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.fixture
def gpu_check(benchmark_module, monkeypatch, capsys):
    def run(only):
        monkeypatch.setattr(sys, "argv", ["gpu_check.py", "--device", "cpu", "--only", only])
        return benchmark_module("gpu_check").main(), capsys.readouterr().out

    return run


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_the_meta_device_follows_a_gpus_rules(benchmark_module, mode):
    meta_device = benchmark_module("meta_device")
    with mode(), meta_device.meta_as_gpu():
        values, places = torch.zeros(3, 2, device="meta"), torch.tensor([0, 1])
        assert (values[places] * torch.tensor(2.0)).cpu().shape == (2, 2)
        for wrong in (
            lambda: values.index_select(0, places),
            lambda: torch.nn.functional.embedding(places, values),
            lambda: values @ torch.zeros(2, 2),
            lambda: torch.zeros(3)[places.to("meta")],
        ):
            with pytest.raises(meta_device.WrongDeviceError):
                wrong()


def test_a_tensor_left_on_the_cpu_fails_the_check(gpu_check, monkeypatch):
    monkeypatch.setattr(Spans, "tensor", lambda self, values: torch.tensor(values))
    status, table = gpu_check("(bert_mul) tensors follow")
    assert status == 1 and "FAILED | WrongDeviceError" in table


def test_a_model_without_a_case_fails_the_check(gpu_check, benchmark_module, monkeypatch):
    assert gpu_check("has a case")[0] == 0
    monkeypatch.setattr(benchmark_module("gpu_cases"), "CASES", [])
    status, table = gpu_check("has a case")
    assert status == 1 and "add anli, " in table
