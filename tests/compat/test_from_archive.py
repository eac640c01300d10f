import json
import shutil
from pathlib import Path

import pytest

from cer_plugin import CausalScorer
from cer_plugin.cli import main

ROOT = Path(__file__).parents[2]
PAIRS = ROOT / "fixtures" / "pairs.jsonl"


@pytest.mark.parametrize("config", ["bert_mul", "esim"])
def test_the_new_archive_needs_no_source(config, train_config, run_allennlp, tmp_path, capsys):
    source = shutil.copy(train_config(config, CER_VECTORS="random"), tmp_path)
    settings = {"model": {"type": "from_archive", "archive_file": source}, "data_loader.batches_per_epoch": 1}
    archive = train_config(config, settings, data=None)
    overrides = json.dumps(settings | {"trainer.num_epochs": 1})
    jsonnet = ROOT / "training_config" / f"{config}.jsonnet"
    run_allennlp("train", jsonnet, "-s", archive.parent, "-o", overrides, "--recover")
    Path(source).unlink()
    assert source.encode() not in archive.read_bytes()
    capsys.readouterr()
    run_allennlp("predict", archive, PAIRS)
    assert capsys.readouterr().out.count('"probabilities"') == 16


def test_the_source_can_be_an_exported_folder(pair_archive, train_config, tmp_path):
    assert main(["export", str(pair_archive), "-o", str(tmp_path / "exported")]) == 0
    model = {"type": "from_archive", "archive_file": str(tmp_path / "exported")}
    archive = train_config("bert_mul", {"model": model, "data_loader.batches_per_epoch": 1}, data=None)
    shutil.rmtree(tmp_path / "exported")
    assert CausalScorer.load(archive).score([("It rained.", "It was wet.")]).sum() == pytest.approx(1)
