import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch


@pytest.fixture
def predict(run_allennlp, pair_archive, tmp_path):
    def run(*arguments):
        output = tmp_path / "predictions.jsonl"
        run_allennlp("predict", pair_archive, *arguments, "--silent", "--output-file", output)
        return [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]

    return run


def table(predictions):
    return np.array([list(prediction["probabilities"].values()) for prediction in predictions])


@pytest.mark.parametrize("batch_size", [1, 5])
def test_figures_do_not_depend_on_the_batch_size(batch_size, evaluate, pair_archive, pairs_file):
    expected = evaluate(pair_archive, pairs_file)
    assert expected["rows"] == 3 * 16
    assert evaluate(pair_archive, pairs_file, "--batch-size", batch_size) == pytest.approx(expected, rel=1e-5)


def test_evaluate_and_predict_agree(evaluate, predict, pair_archive, pairs_file, tmp_path):
    as_given = '{"model.evaluation_pairs": {"reverse": false, "negatives": 0}}'
    output = tmp_path / "batches.jsonl"
    figures = evaluate(pair_archive, pairs_file, "-o", as_given, "--predictions-output-file", output)
    gold = [json.loads(line)["label"] for line in pairs_file.read_text(encoding="utf-8").splitlines()]
    labels = [prediction["label"] for prediction in predict(pairs_file)]
    assert json.loads(output.read_text(encoding="utf-8"))["label"] == labels
    assert (figures["rows"], figures["accuracy"]) == (16, np.mean(np.array(gold) == labels))


@pytest.mark.parametrize("reader", [[], ["--use-dataset-reader"]], ids=["lines", "reader"])
@pytest.mark.parametrize("batch_size", [1, 5])
def test_one_row_in_gives_one_row_out_with_its_id(reader, batch_size, predict, pairs_file):
    predictions = predict(pairs_file, *reader, "--batch-size", batch_size)
    assert [prediction["id"] for prediction in predictions] == [f"p{number}" for number in range(1, 17)]
    np.testing.assert_allclose(table(predictions), table(predict(pairs_file)), atol=1e-5)
    for prediction in predictions:
        assert list(prediction["probabilities"]) == ["isCauseOf", "isEffectOf", "noRelation"]
        assert prediction["label"] == max(prediction["probabilities"], key=prediction["probabilities"].get)


@pytest.mark.parametrize("reader", [[], ["--use-dataset-reader"]], ids=["lines", "reader"])
def test_a_table_without_labels_is_predicted_and_truncation_reported(reader, predict, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        f"sentence1,sentence2\nIt rained.,It was wet.\nIt rained.,{'very ' * 600}wet\n", encoding="utf-8"
    )
    assert [prediction["truncated"] for prediction in predict(path, "--truncate", *reader)] == [False, True]


def test_attention_maps_come_on_request(predict, pairs_file):
    plain = predict(pairs_file)
    with_maps = predict(pairs_file, "--predictor-args", '{"attention": true}')
    assert "attention" not in plain[0]
    np.testing.assert_allclose(table(with_maps), table(plain))
    maps = with_maps[0]["attention"]
    weights = np.array(maps["first_to_second"])
    assert weights.shape == (2, 4, len(maps["tokens1"]), len(maps["tokens2"]))  # Layers and heads first.
    np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(predict, pairs_file):
    on_cpu = predict(pairs_file, "--cuda-device", -1)
    np.testing.assert_allclose(table(predict(pairs_file)), table(on_cpu), atol=1e-4)


USE_FROM_PYTHON = """
import json, sys
from allennlp.models import load_archive
assert load_archive("model.tar.gz").model.trained_labels
from allennlp.predictors import Predictor
print(json.dumps(Predictor.from_path("model.tar.gz").predict_json(json.loads(sys.stdin.readline()))))
"""
SLOW_IMPORTS = {
    "transformers.modeling_utils",
    "allennlp_models",
    "sklearn",
    "nltk",
    "tensorboardX",
    "lmdb",
}


@pytest.mark.parametrize("through", ["command", "python"])
def test_an_archive_needs_no_network_cache_or_checkout(
    through, predict, pair_archive, pairs_file, tiny_bert, tmp_path
):
    expected = predict(pairs_file)[:1]
    shutil.copy(pair_archive, tmp_path)
    command = ["-m", "allennlp", "predict", "model.tar.gz", "-", "--silent", "--output-file", "/dev/stdout"]
    moved = tiny_bert.rename(tmp_path / "moved away")
    try:
        result = subprocess.run(
            [
                sys.executable,
                "-X",
                "importtime",
                *(command if through == "command" else ["-c", USE_FROM_PYTHON]),
            ],
            input=pairs_file.read_text(encoding="utf-8").splitlines()[0],
            env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    finally:
        moved.rename(tiny_bert)
    messages = [line for line in result.stderr.splitlines() if not line.startswith("import time:")]
    assert (result.returncode, messages) == (0, [])
    np.testing.assert_allclose(table([json.loads(result.stdout)]), table(expected), atol=1e-4)
    assert not SLOW_IMPORTS & {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_a_trial_runs_row_limit_does_not_cut_what_is_evaluated(evaluate, train_config, pairs_file, caplog):
    archive = train_config("bert_mul", {"dataset_reader.max_instances": 4}, data=None)
    assert evaluate(archive, pairs_file)["rows"] == 3 * 16
    assert "trained on the bundled" in caplog.text
    assert evaluate(archive, pairs_file, "-o", '{"dataset_reader.max_instances": 2}')["rows"] == 3 * 2
