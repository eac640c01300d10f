import errno
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from allennlp.training import Checkpointer, GradientDescentTrainer
from allennlp.training.trainer import TrainerCheckpoint


class Killed(BaseException):
    pass


def save(checkpointer, batches, **state):
    state |= {"epochs_completed": 0, "batches_in_epoch_completed": batches}
    checkpoint = TrainerCheckpoint({"weight": torch.tensor(batches)}, state)
    checkpointer.save_checkpoint(SimpleNamespace(get_checkpoint_state=lambda: checkpoint))


def test_numpy_values_survive_a_weights_only_load(tmp_path):
    checkpointer = Checkpointer(tmp_path)
    save(checkpointer, 1, best={"f1": np.float64(0.5)}, history=[np.arange(2)])
    state = checkpointer.load_checkpoint().trainer_state
    assert (state["best"], state["history"]) == ({"f1": 0.5}, [[0, 1]])


def test_half_a_checkpoint_is_passed_over(tmp_path):
    checkpointer = Checkpointer(tmp_path)
    save(checkpointer, 1)
    save(checkpointer, 2)
    (tmp_path / "training_state_e0_b2.th").unlink()
    assert checkpointer.load_checkpoint().model_state["weight"] == 1


def test_a_full_disk_leaves_the_last_checkpoint_and_nothing_else(tmp_path, monkeypatch):
    checkpointer = Checkpointer(tmp_path, keep_most_recent_by_count=1)
    save(checkpointer, 1)

    def full_disk(state, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(torch, "save", full_disk)
    with pytest.raises(OSError, match="model_state_e0_b2"):
        save(checkpointer, 2)
    assert {file.name for file in tmp_path.iterdir()} == {"model_state_e0_b1.th", "training_state_e0_b1.th"}


@pytest.mark.parametrize("name", ["plain", "run [1] é*"])
def test_exactly_the_older_checkpoint_is_removed(name, tmp_path):
    folder = tmp_path / name
    folder.mkdir()
    checkpointer = Checkpointer(folder, keep_most_recent_by_count=1)
    save(checkpointer, 1)
    save(checkpointer, 10)
    assert checkpointer.load_checkpoint().model_state["weight"] == 10
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("killed_after_epochs", [1, 2])
def test_a_kill_just_after_a_checkpoint_changes_nothing(
    killed_after_epochs, train_stock, stock_config, tmp_path, monkeypatch
):
    # The first epoch has the highest loss and so is the "best"; the second exhausts the patience.
    config = stock_config(num_epochs=4, patience=1, validation_metric="+loss")
    expected = train_stock(config)
    assert json.loads((expected / "metrics.json").read_text(encoding="utf-8"))["epoch"] == 1
    save_checkpoint = Checkpointer.save_checkpoint

    def save_then_die(self, trainer: GradientDescentTrainer):
        save_checkpoint(self, trainer)
        if trainer._epochs_completed == killed_after_epochs:
            raise Killed

    folder = tmp_path / "run"
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Checkpointer, "save_checkpoint", save_then_die)
        train_stock(config, folder=folder)
    (folder / ".best.th.0a1b2c3d.partial").touch()
    train_stock(config, "--recover", folder=folder)

    torch.testing.assert_close(
        torch.load(folder / "best.th"), torch.load(expected / "best.th"), rtol=0, atol=0
    )
    assert not (folder / "metrics_epoch_2.json").exists()
    assert not list(folder.glob(".*.partial"))
