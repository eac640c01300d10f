import shutil

import pytest
import torch


def test_two_processes_score_every_row_and_recover_exactly(
    train_into, evaluate, pairs_file, tmp_path, monkeypatch
):
    # Thirteen rows in batches of three: the first worker has one batch more than the second.
    data = tmp_path / "odd.jsonl"
    data.write_bytes(b"".join(pairs_file.read_bytes().splitlines(keepends=True)[:13]))
    settings = {
        **{f"{split}_data_path": str(data) for split in ("train", "validation", "test")},
        "evaluate_on_test": True,
        "data_loader.batch_size": 3,
        "validation_data_loader.batch_size": 3,
        "trainer.num_epochs": 2,
        "trainer.optimizer.lr": 1e-3,
        "trainer.checkpointer.keep_most_recent_by_count": 2,
    }
    monkeypatch.setenv("CER_DEVICES", "-1,-1")
    whole = tmp_path / "whole"
    metrics = train_into(whole, settings)
    assert (whole / "out_worker1.log").is_file()

    expected = evaluate(whole / "model.tar.gz", data, "--cuda-device", -1)
    assert expected["rows"] == 3 * 13
    for split in ("best_validation", "test"):
        assert {name: metrics[f"{split}_{name}"] for name in expected} == pytest.approx(expected, rel=1e-5)
    assert metrics["training_rows"] == 3 * 12

    # The folder as a kill in the second epoch would have left it.
    killed = shutil.copytree(
        whole, tmp_path / "killed", ignore=shutil.ignore_patterns("*_e2_*", "model.tar.gz")
    )
    train_into(killed, settings, "--recover")
    last = [torch.load(folder / "model_state_e2_b0.th") for folder in (whole, killed)]
    torch.testing.assert_close(*last, rtol=0, atol=1e-7)
