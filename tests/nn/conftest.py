import pytest

from cer_plugin.nn.pretrained.families import load_pretrained


@pytest.fixture(scope="session", params=["tiny_bert", "tiny_roberta", "tiny_mpnet"])
def backbone_folder(request):
    return str(request.getfixturevalue(request.param))


@pytest.fixture(scope="session")
def backbone(backbone_folder):
    return load_pretrained(backbone_folder)
