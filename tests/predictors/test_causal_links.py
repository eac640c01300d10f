import json

import pytest

from cer_plugin.errors import InputError


@pytest.fixture
def predict(run_allennlp, pair_archive, save, tmp_path):
    def run(*rows):
        path, output = save("\n".join(map(json.dumps, rows)), "in.jsonl"), tmp_path / "out.jsonl"
        run_allennlp(
            "predict", pair_archive, path, "--predictor", "causal_links", "--output-file", output, "--silent"
        )
        return list(map(json.loads, output.read_bytes().splitlines()))

    return run


def test_each_row_gets_its_links_and_a_rerun_replaces_the_output(predict):
    rows = [{"id": 1, "text": "  Hail caused the damage.", "links": "mine"}, {"text": ""}]
    predict(rows[0])
    first, second = predict(*rows)
    (link,) = first.pop("links")
    assert first == {"id": 1, "text": rows[0]["text"], "input_links": "mine"}
    assert link["cause"] == {"text": "Hail", "start": 2, "end": 6}
    assert 0 <= link["score"] <= 1
    assert second == {"text": "", "links": []}


def test_a_row_without_text_is_named(predict, capsys):
    with pytest.raises((InputError, SystemExit)) as error:
        predict({"text": "Hail fell."}, {"body": "Hail fell."})
    assert "line 2: 'text' is missing" in f"{error.value}{capsys.readouterr().err}"
