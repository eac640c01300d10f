import json
import shutil
import sys
from pathlib import Path

import pytest
from allennlp.commands import train
from allennlp.data import Vocabulary

from cer_plugin.files.run_folder import EARLIER_RUN, replacing_run, set_aside

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def run(stock_archive, tmp_path):
    return shutil.copytree(stock_archive.parent, tmp_path / "run")


@pytest.fixture
def config_file(stock_config, save):
    return save(json.dumps(stock_config()), "config.jsonnet")


@pytest.mark.parametrize("command", ["train", "find-lr"])
def test_force_leaves_a_folder_that_is_not_a_run(command, run_allennlp, config_file, save):
    folder = save("{}", "mine/config.json").parent
    before = contents(folder)
    with pytest.raises(SystemExit, match="is not a training run"):
        run_allennlp(command, config_file, "-s", folder, "--force")
    assert contents(folder) == before


def test_force_replaces_the_run_and_keeps_other_files(run, train_stock, stock_config):
    (run / "notes.md").write_bytes(b"Mine")
    (run / "metrics_epoch_7.json").touch()
    train_stock(stock_config(num_epochs=2), "--force", folder=run)
    assert (run / "notes.md").read_bytes() == b"Mine"
    assert sorted(file.name[-6] for file in run.glob("metrics_epoch_*")) == ["0", "1"]
    assert not (run / EARLIER_RUN).exists()


@pytest.mark.parametrize("fault", [{"train_data_path": "absent.jsonl"}, {"trainer": {"optimizer": "adm"}}])
def test_a_run_that_cannot_start_leaves_the_earlier_one(fault, run, train_stock, stock_config):
    before = contents(run)
    with pytest.raises(SystemExit, match="error: "):
        train_stock(stock_config() | fault, "--force", folder=run)
    assert contents(run) == before


def test_a_dry_run_leaves_the_earlier_one(run, train_stock, stock_config):
    before = contents(run)
    train_stock(stock_config(), "--force", "--dry-run", folder=run)
    assert contents(run) == before


def test_force_keeps_an_input_inside_the_run(run, run_allennlp, train_stock, stock_config, tmp_path):
    before = contents(run)
    (tmp_path / "link").symlink_to(run / "vocabulary")
    vocabulary = {"type": "from_files", "directory": str(tmp_path / "link")}
    with pytest.raises(SystemExit, match="holds the input"):
        train_stock(stock_config() | {"vocabulary": vocabulary}, "--force", folder=run)
    with pytest.raises(SystemExit, match="holds the input"):
        run_allennlp("train", run / "config.json", "-s", run, "--force")
    assert contents(run) == before


@pytest.mark.parametrize("moves", [0, 3, 6, 100])
def test_a_kill_while_a_run_is_set_aside_loses_nothing(moves, run, monkeypatch):
    before, move, done = contents(run), shutil.move, []

    def move_until_killed(*paths):
        if len(done) < moves:
            done.append(move(*paths))

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", move_until_killed)
        set_aside(run)
    with replacing_run(run):
        set_aside(run)
    assert contents(run) == before


def test_a_distributed_run_recovers_without_its_vocabulary(train_stock, stock_config, tmp_path, monkeypatch):
    def stop(status):
        return lambda *_, **__: sys.exit(status)

    config = stock_config() | {"distributed": {"cuda_devices": [-1, -1]}}
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="killed"):
        patch.setattr(Vocabulary, "save_to_files", stop("killed"))
        train_stock(config, folder=tmp_path)
    monkeypatch.setattr(train.mp, "spawn", stop("workers start"))
    with pytest.raises(SystemExit, match="workers start"):
        train_stock(config, "--recover", folder=tmp_path)
    assert Vocabulary.from_files(tmp_path / "vocabulary").get_vocab_size("labels") == 2


def test_find_lr_takes_our_configs(run_allennlp, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("CER_BACKBONE", str(tiny_bert))
    monkeypatch.setenv("CER_DEVICES", "-1,-1")
    command = ["find-lr", ROOT / "training_config/bert_mul.jsonnet", "-s", tmp_path, "--num-batches", 11]
    run_allennlp(*command)
    run_allennlp(*command, "--force")
    assert (tmp_path / "lr-losses.png").stat().st_size


def test_build_vocab_replaces_only_a_vocabulary(run_allennlp, config_file, run):
    with pytest.raises(SystemExit, match="is not a vocabulary"):
        run_allennlp("build-vocab", config_file, run / "model.tar.gz", "--force")
    for _ in range(2):
        run_allennlp("build-vocab", config_file, run / "words.tar.gz", "--force")
    with pytest.raises(SystemExit, match="exists; --force"):
        run_allennlp("build-vocab", config_file, run / "words.tar.gz")


def test_count_instances_applies_its_overrides(run_allennlp, config_file, capsys):
    run_allennlp("count-instances", config_file, "-o", '{"dataset_reader.max_instances": 3}')
    assert "contains 3 instances" in capsys.readouterr().out
