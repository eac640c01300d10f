import json

import pytest

from cer_plugin.errors import InputError
from cer_plugin.files.output_kinds import PREDICTIONS
from cer_plugin.formats.arct_answers import write_submission


def test_earlier_predictions_are_told_from_a_users_log(save):
    for row in ({"sentence1": "A", "sentence2": "", "error": "empty"}, {"loss": 1.5, "tags": [[1]]}):
        PREDICTIONS.refuse_other_file(save(json.dumps(row)))
    for row in ({"time": "noon", "error": "disk full"}, {"epoch": 1, "loss": 1.5}):
        with pytest.raises(InputError, match="does not hold predictions"):
            PREDICTIONS.refuse_other_file(save(json.dumps(row)))


@pytest.mark.parametrize("name", ["truth.txt", "test-only-labels.txt"])
def test_a_submission_never_replaces_the_true_labels(save, name):
    truth = save("a 0\n", name)
    with pytest.raises(ValueError, match=name):
        write_submission(save('{"id": "a", "label": 1}'), truth)
    assert truth.read_bytes() == b"a 0\n"
