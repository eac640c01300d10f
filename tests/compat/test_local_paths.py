import json
import tarfile

import pytest
from allennlp.models.archival import load_archive

from cer_plugin.cli import main
from cer_plugin.compat.local_paths import ModelTar


def assert_anonymous(path, *folders):
    with tarfile.open(path) as archive:
        assert {(each.uid, each.gid, each.uname, each.gname) for each in archive} == {(0, 0, "", "")}
    content = path.read_bytes()  # Stored, not deflated.
    assert b"<local>/" in content
    assert not [folder for folder in folders if str(folder).encode() in content]
    load_archive(path)


def test_archives_and_their_ensemble_name_no_folder(
    pair_archive, train_config, tmp_path_factory, pytestconfig
):
    places = tmp_path_factory.getbasetemp(), pytestconfig.rootpath
    second = train_config("bert_mul", {"model": {"type": "from_archive", "archive_file": str(pair_archive)}})
    vote = second.with_name("vote.tar.gz")
    assert main(["ensemble", str(pair_archive), str(second), "-o", str(vote)]) == 0
    for archive in (pair_archive, second, vote):
        assert_anonymous(archive, *places)
    assert str(places[1]) in second.with_name("config.json").read_text(encoding="utf-8"), "for --recover"


@pytest.mark.parametrize("config", ["esim", "transformer_mul", "arct_lstm", "arct_transformer", "anli"])
def test_no_kind_of_model_names_a_folder(config, train_config, data_folder, tmp_path_factory, pytestconfig):
    vectors = str(data_folder / "vectors" / "glove.txt")
    embedding = "model.model.text_field_embedder.token_embedders.tokens"
    small = {
        "esim": {f"{embedding}.pretrained_file": vectors, f"{embedding}.embedding_dim": 10},
        "transformer_mul": {"model.backbone.vectors_file": vectors, "model.backbone.layers": 3},
        "arct_lstm": {"model.vectors_file": vectors},
        "arct_transformer": {"model.nli_head": False},
    }.get(config, {})
    if config == "esim":
        small["model.model.encoder.input_size"] = 10
    archive = train_config(config, small | {"data_loader.batches_per_epoch": 1}, data=None)
    assert_anonymous(archive, tmp_path_factory.getbasetemp(), pytestconfig.rootpath)


def test_a_path_that_another_package_opens_on_loading_stays(tmp_path):
    embedder = {"type": "pretrained_transformer", "model_name": "/models/bert", "pretrained_file": "/a/b.txt"}
    config = {"dataset_reader": {}, "model": {"type": "entailment_baseline", "model": embedder}}
    with ModelTar.open(tmp_path / "unused.tar", "w") as archive:
        cleaned = json.dumps(archive.clean(config | {"train_data_path": {"path": "/a/c.csv"}}))
    assert '"/models/bert"' in cleaned
    assert "/a/" not in cleaned
