import pytest
import torch
from allennlp.common import Params

from cer_plugin.models.pair_model import PairModel

# Three epochs of four steps.
RUN = {
    "trainer.num_epochs": 3,
    "trainer.optimizer.lr": 1e-3,
    "trainer.checkpointer.save_every_num_batches": 2,
    "data_loader.batch_size": 4,
    "validation_data_loader.shuffle": True,
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Killed(BaseException):
    pass


def last_weights(folder):
    [file] = folder.glob("model_state_*.th")
    return torch.load(file, map_location="cpu")


def are_equal(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.fixture(autouse=True)
def on_cpu(monkeypatch):
    """A GPU's kernels do not repeat their sums bit for bit."""
    monkeypatch.setenv("CER_DEVICES", "-1")


def test_the_seed_decides_the_weights(train_into, tmp_path):
    for name, settings in {"first": {}, "again": {}, "other": {"random_seed": 1, "pytorch_seed": 1}}.items():
        train_into(tmp_path / name, {"data_loader.batch_size": 4, **settings})
    assert are_equal(last_weights(tmp_path / "first"), last_weights(tmp_path / "again"))
    assert not are_equal(last_weights(tmp_path / "first"), last_weights(tmp_path / "other"))


@pytest.mark.parametrize(
    "killed_at_step", [2, 8, 12], ids=["before any checkpoint", "mid-epoch", "last step"]
)
def test_a_recovered_run_matches_an_uninterrupted_one(killed_at_step, train_into, tmp_path, monkeypatch):
    expected = train_into(tmp_path / "whole", RUN)
    forward, steps = PairModel.forward, []

    def dying_forward(self, pairs):
        steps.extend([1] * self.training)
        if len(steps) == killed_at_step:
            raise Killed
        return forward(self, pairs)

    folder = tmp_path / "run [1] é"
    monkeypatch.setattr(PairModel, "forward", dying_forward)
    with pytest.raises(Killed):
        train_into(folder, RUN)
    steps.append(1)
    recovered = train_into(folder, RUN, "--recover")

    assert len(steps) == 12 + 3, "only the step since the last checkpoint is taken again"
    assert are_equal(last_weights(folder), last_weights(tmp_path / "whole"))
    assert are_equal(torch.load(folder / "best.th"), torch.load(tmp_path / "whole" / "best.th"))
    assert recovered["validation_loss"] == expected["validation_loss"]
    assert recovered["training_loss"] == pytest.approx(expected["training_loss"], rel=0.2)


def test_validation_and_test_figures_are_those_of_evaluate(train_into, evaluate, pairs_file, tmp_path):
    settings = {
        "test_data_path": str(pairs_file),
        "evaluate_on_test": True,
        "validation_data_loader.batch_size": 5,
    }
    metrics = train_into(tmp_path, settings)
    expected = evaluate(tmp_path / "model.tar.gz", pairs_file)
    for split in ("validation", "test"):
        assert {name: metrics[f"{split}_{name}"] for name in expected} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("device", ["-1", pytest.param("0", marks=needs_gpu)])
def test_bf16_computes_in_bf16_and_stores_fp32(device, train_into, tmp_path, monkeypatch):
    monkeypatch.setenv("CER_DEVICES", device)
    exact = train_into(tmp_path / "fp32")
    monkeypatch.setenv("CER_PRECISION", "bf16")
    mixed = train_into(tmp_path / "bf16")
    assert mixed["validation_loss"] != exact["validation_loss"]
    assert mixed["validation_loss"] == pytest.approx(exact["validation_loss"], abs=0.05)
    assert {weight.dtype for weight in last_weights(tmp_path / "bf16").values()} == {
        torch.float32,
        torch.bool,
    }


def test_training_takes_a_gpu_when_there_is_one(train_into, tmp_path, monkeypatch):
    def move(self, device):
        raise Killed(f"moved to GPU {device}")

    monkeypatch.delenv("CER_DEVICES")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr("allennlp.training.gradient_descent_trainer.check_for_gpu", lambda device: None)
    monkeypatch.setattr(PairModel, "cuda", move)
    with pytest.raises(Killed, match="moved to GPU 0"):
        train_into(tmp_path)


@pytest.mark.parametrize(
    ("devices", "one", "many"), [("", None, None), ("1", 1, None), ("0, 1", None, {"cuda_devices": [0, 1]})]
)
def test_cer_devices_chooses_the_devices(devices, one, many, bert_mul_config, monkeypatch):
    monkeypatch.setenv("CER_DEVICES", devices)
    config = Params.from_file(bert_mul_config).as_dict(quiet=True)
    assert (config["trainer"].get("cuda_device"), config.get("distributed")) == (one, many)
