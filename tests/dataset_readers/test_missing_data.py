import pytest
from allennlp.data import DatasetReader

from cer_plugin.errors import InputError
from cer_plugin.settings import Settings


@pytest.mark.parametrize("corpus", ["arct", "anli", "atomic", "ecare"])
def test_a_missing_corpus_names_the_command_that_fetches_it(corpus, tmp_path):
    settings = Settings({"CER_DATA": str(tmp_path)})
    with pytest.raises(InputError, match=f"no such file; get it with `cer fetch {corpus} --data"):
        list(DatasetReader.by_name(corpus)().read(settings.data_file(corpus, "train")))
