import numpy as np
import torch
from safetensors.torch import load_file

from cer_plugin import CausalScorer
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.scoring.loading import load_network
from cer_plugin.scoring.ready.changes import load_changed, save_changes

PAIRS = [("The road froze.", "The bus came late"), ("She likes pears", "The river rose!")]


def test_a_student_comes_back_from_its_backbone_and_its_changes(train_config, tiny_bert, tmp_path):
    settings = {"model.teacher": None, "model.calibrated": False, "trainer.optimizer.lr": 5e-3}
    trained, file = load_network(train_config("distil", settings)), tmp_path / "changes.safetensors"
    backbone = load_pretrained(str(tiny_bert))
    save_changes(trained, backbone, file)
    assert not [name for name in load_file(file) if ".embeddings." in name or ".layers.0." in name]

    generator = torch.get_rng_state()
    loaded = load_changed(backbone, file)
    assert torch.get_rng_state().equal(generator)
    name = "layers.1.project.weight"
    wanted, got = (network.state_dict()[f"encoder.{name}"] for network in (trained, loaded))
    assert (got - wanted).norm() < 0.2 * (backbone.weights[name] - wanted).norm()
    np.testing.assert_allclose(
        CausalScorer(loaded).score(PAIRS), CausalScorer(trained).score(PAIRS), atol=0.01
    )
