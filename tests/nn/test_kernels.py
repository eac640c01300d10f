import pytest
import torch
from torch.nn import functional

from cer_plugin.nn.kernels import Dropout, OneDnnLinear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_onednn_gives_torchs_values_and_gradients():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(7, 12), (5, 12), (5,)]]
    ours, theirs = OneDnnLinear.apply(*inputs), functional.linear(*inputs)
    torch.testing.assert_close(ours, theirs)
    upstream = torch.randn(5, 7).T
    torch.testing.assert_close(*(torch.autograd.grad(output, inputs, upstream) for output in (ours, theirs)))


def test_dropout_keeps_the_mean_and_follows_the_seed():
    dropout, ones = Dropout(0.3), torch.ones(50_001, 4)
    torch.manual_seed(0)
    dropped = dropout(ones)
    # A column is one quarter of every random number, the sign bit's included.
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), dropped)
    assert torch.equal(dropout.eval()(ones), ones)
