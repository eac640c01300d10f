import sys

import pytest
import torch
from allennlp.commands import parse_args


@pytest.mark.parametrize("command", ["evaluate", "predict"])
@pytest.mark.parametrize(
    ("has_gpu", "options", "device"), [(True, [], 0), (False, [], -1), (True, ["--cuda-device", "-1"], -1)]
)
def test_a_gpu_is_the_default_when_there_is_one(command, has_gpu, options, device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    monkeypatch.setattr(sys, "argv", ["allennlp", command, "model.tar.gz", "rows.jsonl", *options])
    assert parse_args()[1].cuda_device == device
