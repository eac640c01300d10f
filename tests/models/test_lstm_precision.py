import json

import pytest


@pytest.mark.parametrize(("name", "data"), [("esim", {}), ("arct_lstm", {"data": None})])
def test_an_lstm_trains_in_fp32_whatever_the_precision(name, data, train_config):
    def loss(precision):
        steps = {"data_loader.batches_per_epoch": 1, "data_loader.batch_size": 2}
        variables = {"CER_PRECISION": precision, "CER_VECTORS": "random", "CER_DEVICES": "-1"}
        archive = train_config(name, steps, **data, **variables)
        return json.loads(archive.with_name("metrics.json").read_bytes())["validation_loss"]

    assert loss("bf16") == loss("fp32")
