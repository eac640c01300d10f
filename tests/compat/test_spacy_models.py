import pytest
import spacy.cli
from allennlp.common import util

from cer_plugin.errors import UserError


def test_a_missing_model_is_not_downloaded():
    assert util.spacy_download is not spacy.cli.download
    with pytest.raises(UserError, match="python -m spacy download xx_absent_model"):
        util.get_spacy_model("xx_absent_model")
