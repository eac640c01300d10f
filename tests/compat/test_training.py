import pytest
import torch
from allennlp.common import Params
from allennlp.common.file_utils import TensorCache
from allennlp.training import util
from allennlp.training.learning_rate_schedulers import LearningRateScheduler


def test_reduce_on_plateau_lowers_the_rate():
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], lr=1.0)
    settings = Params({"type": "reduce_on_plateau", "patience": 0, "factor": 0.5})
    scheduler = LearningRateScheduler.from_params(settings, optimizer=optimizer)
    scheduler.step(1.0)
    scheduler.step(2.0)
    assert optimizer.param_groups[0]["lr"] == 0.5


def test_a_sparse_gradient_is_clipped_like_a_dense_one():
    gradients = []
    for sparse in (True, False):
        embedding = torch.nn.Embedding(3, 2, sparse=sparse)
        embedding(torch.tensor([0, 0, 2])).sum().backward()
        assert util.rescale_gradients(embedding, 1.0) == pytest.approx(10**0.5)
        gradients.append(embedding.weight.grad.to_dense())
    torch.testing.assert_close(*gradients)


def test_sparse_embeddings_train_with_clipping(train_stock, stock_config):
    config = stock_config(optimizer="dense_sparse_adam", grad_norm=0.1)
    config["model"]["text_field_embedder"]["token_embedders"]["tokens"]["sparse"] = True
    assert (train_stock(config) / "model.tar.gz").is_file()


def test_a_cached_tensor_can_be_read_back(tmp_path):
    cache = TensorCache(tmp_path / "cache", map_size=2**20)
    cache["key"] = torch.ones(2)
    cache.cache_cache.clear()
    assert cache["key"].tolist() == [1, 1]
