import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from cer_plugin import CausalScorer
from cer_plugin.cli import main
from cer_plugin.errors import UserError
from cer_plugin.nn.connective.head import ConnectiveHead
from cer_plugin.nn.connective.masked_word import CONNECTIVES
from cer_plugin.scoring.ready import loading
from cer_plugin.scoring.ready.backbones import file_hash

PAIR = ("The road froze.", "The bus came late.")
REVISION = "ab" * 20


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def tiny_base(cache, tiny_witnesses, connective_archive, tmp_path, monkeypatch):
    """`base` is the tiny model, whose backbones lie in Hugging Face's cache. Gives that model's scorer."""
    backbones = {}
    for role, folder in tiny_witnesses.items():
        shutil.copytree(folder, cache / f"models--tiny--{role}" / "snapshots" / REVISION)
        files = {file.name: file_hash(file) for file in Path(folder).iterdir()}
        backbones[f"tiny/{role}"] = {"revision": REVISION, "files": files}
    pins = {"models": {"base": {role: f"tiny/{role}" for role in tiny_witnesses}}, "backbones": backbones}
    (tmp_path / "backbones.json").write_text(json.dumps(pins), encoding="utf-8")
    scorer = CausalScorer.load(connective_archive)
    save_file(scorer.network.head.state_dict(), tmp_path / "base.safetensors")
    monkeypatch.setattr(loading, "FOLDER", tmp_path)
    return scorer


def test_the_default_model_loads_from_the_cache_in_silence(tiny_base, capsys):
    np.testing.assert_allclose(CausalScorer.load().score([PAIR]), tiny_base.score([PAIR]), atol=1e-6)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["model.tar.gz", "folder"])
def test_an_export_needs_no_cache_and_holds_no_local_path(tiny_base, cache, run_allennlp, tmp_path, name):
    assert main(["export", "base", "-o", str(tmp_path / name)]) == 0
    shutil.rmtree(cache)
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text(json.dumps({"sentence1": PAIR[0], "sentence2": PAIR[1]}), encoding="utf-8")
    run_allennlp("predict", tmp_path / name, source, "--output-file", output, "--silent")
    expected = tiny_base.score([PAIR])[0]
    np.testing.assert_allclose(
        list(json.loads(output.read_bytes())["probabilities"].values()), expected, atol=1e-5
    )
    np.testing.assert_allclose(CausalScorer.load(tmp_path / name).score([PAIR])[0], expected, atol=1e-6)
    files = [path for path in (tmp_path / name, *(tmp_path / name).rglob("*")) if path.is_file()]
    assert not [file for file in files if str(tmp_path.parent).encode() in file.read_bytes()]


def test_rank_and_explain_take_the_name(tiny_base, tmp_path, capsys):
    (tmp_path / "candidates.txt").write_text(PAIR[1], encoding="utf-8")
    assert main(["rank", "base", PAIR[0], "--candidates", str(tmp_path / "candidates.txt")]) == 0
    assert capsys.readouterr().out == f"{tiny_base.score([PAIR])[0, 0]:.3f}\t{PAIR[1]}\n"
    assert main(["explain", "base", *PAIR, "-o", str(tmp_path / "attention.svg")]) == 0


def test_tuning_moves_only_the_head_and_the_anchor_holds_it(tiny_base, train_config):
    start = tiny_base.network.state_dict()

    def moves(anchor):
        archive = train_config(
            "connective",
            {"model.anchor": anchor, "trainer.num_epochs": 2, "data_loader.batch_size": 1},
            backbone="",
            CER_INIT="base",
        )
        weights = CausalScorer.load(archive).network.state_dict()
        return {
            name: (weights[name] - start[name]).norm()
            for name in start
            if not weights[name].equal(start[name])
        }

    free, held = moves(0), moves(100)
    assert free.keys() == {f"head.{name}" for name, _ in tiny_base.network.head.named_parameters()}
    assert sum(held.values()) < sum(free.values()) / 2


def test_tuning_refuses_another_backbone_or_kind_of_model(tiny_base, train_config, pair_archive):
    with pytest.raises(SystemExit, match="base has its own backbones, so language_model cannot be set too"):
        train_config("connective", CER_INIT="base")
    with pytest.raises(SystemExit, match="is not a connective model"):
        train_config("connective", backbone="", CER_INIT=str(pair_archive))


@pytest.mark.parametrize("keeps", [1, 0.5], ids=["one weight changed", "cut short"])
def test_a_changed_backbone_is_refused(tiny_base, cache, keeps):
    file = cache / "models--tiny--nli_model" / "snapshots" / REVISION / "model.safetensors"
    content = file.read_bytes()
    file.write_bytes(content[: int(keeps * len(content)) - 4] + b"\x01\x02\x03\x04")
    with pytest.raises(
        UserError, match=r"model\.safetensors is not the file of tiny/nli_model .*--force-download"
    ):
        CausalScorer.load()


def test_with_no_network_and_no_cache_the_error_says_what_to_download(cache):
    with pytest.raises(UserError) as caught:
        CausalScorer.load()
    for backbone in loading.pinned_backbones("base").values():
        assert f"hf download {backbone.name} " in str(caught.value)
        assert backbone.revision in str(caught.value)


@pytest.mark.parametrize("name", ["base", "large"])
def test_a_shipped_head_fits_the_code(name):
    states = dict.fromkeys(
        ["mask_state", "start_state", "top_mean", "inner_mean"], {"base": 768, "large": 1024}[name]
    )
    head = ConnectiveHead({"connectives": len(CONNECTIVES), "verdict": 3, **states})
    head.load_state_dict(load_file(loading.FOLDER / f"{name}.safetensors"))
    assert head.has_scales
