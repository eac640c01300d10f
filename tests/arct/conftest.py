from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def arct_sample():
    return Path(__file__).parents[2] / "training_config" / "sample" / "arct"


@pytest.fixture(scope="session")
def questions(arct_sample):
    from cer_plugin.dataset_readers.question_field import QuestionField
    from cer_plugin.formats.arct import read_arguments

    return [QuestionField(argument.question) for argument in read_arguments(arct_sample / "dev.tsv")]
