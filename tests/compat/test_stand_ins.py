import importlib
import sys
from pathlib import Path

import pytest
import torch
from allennlp.common.file_utils import TensorCache
from allennlp.common.push_to_hf import HfFolder
from allennlp.data.data_loaders.data_collator import LanguageModelingDataCollator
from allennlp.modules.transformer import ActivationLayer
from allennlp.training.callbacks import TensorBoardCallback
from allennlp.training.metrics import Auc, SpearmanCorrelation

from cer_plugin.compat.stand_ins import STAND_INS, deferred, optional
from cer_plugin.errors import UserError


@pytest.mark.parametrize("module", STAND_INS)
def test_every_module_with_a_stand_in_imports_without_a_download(module, monkeypatch):
    monkeypatch.setattr("nltk.download", lambda name: pytest.fail(f"downloaded {name}"))
    importlib.import_module(module)


def test_stand_ins_stay_out_of_sys_modules():
    for module in STAND_INS:
        importlib.import_module(module)
    libraries = {library for stand_ins in STAND_INS.values() for library in stand_ins}
    loaded = {name: sys.modules[name] for name in libraries if name in sys.modules}
    assert {"transformers", "huggingface_hub"} <= loaded.keys()
    for name, module in loaded.items():
        assert Path(module.__spec__.origin or module.__path__[0]).exists(), name


@pytest.mark.parametrize(
    ("library", "package", "base", "name"),
    [
        (
            "torchvision",
            "torchvision",
            "allennlp.modules.vision.grid_embedder.GridEmbedder",
            "resnet_backbone",
        ),
        ("fairscale", "fairscale", "allennlp.nn.checkpoint.CheckpointWrapper", "fairscale"),
    ],
)
def test_an_optional_feature_says_what_to_install(library, package, base, name):
    if importlib.util.find_spec(library):
        pytest.skip(f"{library} is installed")
    module, _, base = base.rpartition(".")
    with pytest.raises(UserError, match=f"pip install {package}"):
        getattr(importlib.import_module(module), base).by_name(name)().wrap_module(torch.nn.Linear(1, 1))


def test_an_optional_library_that_is_installed_is_used():
    assert optional("numpy")("numpy", ()) is None


def test_push_to_hf_says_what_replaces_it():
    with pytest.raises(UserError, match="hf upload"):
        HfFolder.get_token()


def test_a_deferred_class_answers_isinstance():
    fraction = deferred("fractions", ["Fraction"]).Fraction
    assert isinstance(fraction(1, 2), fraction)
    assert not isinstance(0.5, fraction)


def test_deferred_metrics_libraries_load_on_first_use():
    scores, gold = torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1])
    auc, spearman = Auc(), SpearmanCorrelation()
    auc(scores, gold)
    spearman(scores, -scores)
    assert (auc.get_metric(), spearman.get_metric()) == pytest.approx((0.75, -1))


def test_tensorboard_loads_on_first_use(tmp_path):
    TensorBoardCallback(str(tmp_path)).close()
    assert list(tmp_path.glob("log/train/events*"))


def test_a_c_extension_behind_a_deferred_import_can_import_its_own_parts(tmp_path):
    assert "key" not in TensorCache(tmp_path / "cache", map_size=2**20)


def test_deferred_parts_of_transformers_load_on_first_use(tiny_bert):
    assert ActivationLayer(2, 2, "relu").act_fn(torch.tensor(-1.0)) == 0
    assert LanguageModelingDataCollator(str(tiny_bert))._collator.mlm
