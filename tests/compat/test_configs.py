import pytest
from allennlp.common import FromParams, Params

from cer_plugin.errors import UserError


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "config.jsonnet"
    path.write_text("{ precision: std.native('cer_setting')('CER_PRECISION', 'fp32') }", encoding="utf-8")
    return path


def test_a_config_reads_a_variable_with_a_default(config, monkeypatch):
    assert Params.from_file(config)["precision"] == "fp32"
    monkeypatch.setenv("CER_PRECISION", "bf16")
    assert Params.from_file(config)["precision"] == "bf16"


def test_a_variable_can_be_an_argument(config, monkeypatch):
    monkeypatch.setenv("CER_PRECISION", "fp32")
    assert Params.from_file(config, ext_vars={"CER_PRECISION": "bf16"})["precision"] == "bf16"
    assert Params.from_file(config)["precision"] == "fp32"


def test_a_wrong_variable_is_reported_without_jsonnets_trace(config, monkeypatch):
    monkeypatch.setenv("CER_PRECISION", "fp8")
    with pytest.raises(UserError, match=r"^CER_PRECISION is 'fp8'; expected one of fp32, bf16$"):
        Params.from_file(config)


def test_an_argument_annotated_with_a_bar_is_built():
    class Inner(FromParams):
        def __init__(self, size: int):
            self.size = size

    class Outer(FromParams):
        def __init__(self, inner: Inner | None = None):
            self.inner = inner

    assert Outer.from_params(Params({"inner": {"size": 3}})).inner.size == 3


def test_a_failed_write_keeps_the_earlier_config(tmp_path):
    path = tmp_path / "config.json"
    Params({"size": 1}).to_file(str(path))
    with pytest.raises(TypeError):
        Params({"size": object()}).to_file(str(path))
    assert Params.from_file(path).as_dict() == {"size": 1}
