import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from tokenizers import Tokenizer

from cer_plugin import CausalScorer
from cer_plugin.cli import main
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.head import RelationHead
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.scoring.padded_graph import PaddedClassifier

ROOT = Path(__file__).parents[2]
SMALLEST = ROOT / "fixtures" / "cache_v2" / "model"  # The exporter takes seconds for each layer.
PAIRS = np.array([[0, 1], [1, 0], [4, 3], [2, 2]])


def export(model, output):
    return main(["export", str(model), "-o", str(output)])


def test_the_file_alone_gives_the_scorers_probabilities(sentences, tmp_path, capfd):
    earlier = onnx.ModelProto()
    onnx.helper.set_model_props(earlier, {"cer_format_version": "1"})
    onnx.save(earlier, path := tmp_path / "model.onnx")
    assert export(SMALLEST, path) == 0
    assert capfd.readouterr() == (f"Wrote {path}\n", "") and list(tmp_path.iterdir()) == [path]
    assert bytes(ROOT) not in path.read_bytes()
    model, scorer = onnx.load(path), CausalScorer.load(SMALLEST, "cpu")
    properties = {entry.key: entry.value for entry in model.metadata_props}
    assert tuple(json.loads(properties["labels"])) == scorer.labels
    for texts, pairs in [(sentences, PAIRS), (["Go."], np.array([[0, 0]]))]:
        rows = Tokenizer.from_str(properties["tokenizer"]).encode_batch(texts)
        inputs = {
            "input_ids": [row.ids for row in rows],
            "attention_mask": [row.attention_mask for row in rows],
        }
        [found] = ReferenceEvaluator(model).run(
            None, {"pairs": pairs} | {k: np.array(inputs[k]) for k in inputs}
        )
        np.testing.assert_allclose(found, scorer.score(np.array(texts)[pairs]), atol=1e-5)


@pytest.mark.parametrize("kind", ["mutual", "full", "infersent"])
@pytest.mark.parametrize(
    ("readout", "head"), [("start", {}), ("mean", {"consistent": True, "similarity": 4})]
)
def test_the_padded_graph_equals_each_encoder(tiny_bert, sentences, kind, readout, head):
    settings = {"encoder": {"type": kind, "readout": readout}}
    network = ClassifierNetwork.from_settings(load_pretrained(str(tiny_bert)), settings)
    network.head = RelationHead(network.encoder, **head)
    network.seen_labels[[0, 2]] = True
    expected = CausalScorer(network, "cpu").score(np.array(sentences)[PAIRS])
    rows = list(map(torch.tensor, network.encoder.tokenizer(sentences)))
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
    found = PaddedClassifier(network)(ids.clamp(min=0), ids >= 0, torch.from_numpy(PAIRS))
    np.testing.assert_allclose(found.detach(), expected, atol=1e-5)


def test_what_cannot_be_written_or_replaced_is_refused(tiny_fast, tmp_path, capsys):
    onnx.save(onnx.ModelProto(producer_name="mine"), tmp_path / "theirs.onnx")
    (tmp_path / "notes.onnx").write_bytes(b"My notes.")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for model, output, message in [
        (tiny_fast, "theirs.onnx", "not an earlier export"),
        (tiny_fast, "notes.onnx", "not an earlier export"),
        (ROOT / "fixtures" / "connective_v1", "new.onnx", "encode each sentence alone"),
        (ROOT / "fixtures" / "exported_deberta_v1", "new.onnx", "BERT's kind of layer"),
        (tmp_path / "theirs.onnx", "new.onnx", "for other runtimes"),
    ]:
        assert export(model, tmp_path / output) == 1 and message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
