import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import torch

GOOD = '{"sentence1": "It rained.", "sentence2": "The road was wet.", "label": "isCauseOf"}\n'
BAD_FILES = {
    "missing column": (GOOD + '{"sentence1": "It rained.", "label": "isCauseOf"}\n', "line 2: .*sentence2"),
    "empty sentence": (GOOD + GOOD.replace("It rained.", " "), "line 2: .*sentence1.* empty"),
    "empty file": ("", "the file is empty"),
    "unknown label": (GOOD + GOOD.replace("isCauseOf", "because"), "line 2: .*because"),
    "missing label": (GOOD + '{"sentence1": "It rained.", "sentence2": "It froze."}\n', "line 2: .*label"),
}


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        (command, fault)
        for command in ("train", "train with workers", "evaluate", "predict")
        for fault in BAD_FILES
        if command != "predict" or "label" not in fault
    ],
)
def test_a_bad_file_is_named_with_its_line(command, fault, train_into, run_allennlp, pair_archive, tmp_path):
    text, cause = BAD_FILES[fault]
    path = tmp_path / "bad.jsonl"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit, match=rf"\Aerror: \S*bad\.jsonl[,:] {cause}.*\Z"):
        if command.startswith("train"):
            workers = 1 if "workers" in command else 0
            train_into(tmp_path / "run", {"train_data_path": str(path), "data_loader.num_workers": workers})
        else:
            run_allennlp(command, pair_archive, path)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("trainer.num_epoch", 1, "num_epoch"),
        ("trainer.optimiser.lr", 1, "optimiser"),
        ("trainer.optimizer.rate", 1, "rate"),
        ("model.consistant", True, "consistant"),
        ("model.encoder.layer", 1, "layer"),
        ("model.backbone.name", "x", "name"),
        ("model.training_pairs.negative", 1, "negative"),
        ("dataset_reader.limit", 1, "limit"),
        ("data_loader.batchsize", 1, "batchsize"),
        ("validation_path", "x", "validation_path"),
        ("model.encoder.type", "mutal", "mutal not in acceptable choices"),
        ("model.encoder.layers", 9, "layers"),
        ("trainer.num_epochs", "many", "num_epochs"),
        ("trainer.num_epochs", 0, "num_epochs"),
        ("trainer.precision", "fp8", "fp8"),
        ("data_loader.batch_size", 0, "batch_size"),
        ("train_data_path", "absent.jsonl", "absent.jsonl: no such file"),
        (
            "model.backbone.model_name",
            "nobody/absent-model",
            "cannot load the backbone 'nobody/absent-model'",
        ),
    ],
)
def test_a_wrong_setting_is_named(key, value, message, train_into, tmp_path):
    with pytest.raises(SystemExit, match=rf"\Aerror: .*{message}"):
        train_into(tmp_path, {key: value})


def test_a_config_that_does_not_parse_is_named(run_allennlp, tmp_path):
    (tmp_path / "broken.jsonnet").write_text("{\n model: }", encoding="utf-8")
    with pytest.raises(SystemExit, match=r"broken\.jsonnet:2"):
        run_allennlp("train", tmp_path / "broken.jsonnet", "-s", tmp_path / "run")


def test_the_process_prints_one_line_and_fails(pair_archive, pairs_file, tmp_path):
    cut = tmp_path / "cut.tar.gz"
    cut.write_bytes(pair_archive.read_bytes()[:20_000])
    command = [sys.executable, "-m", "allennlp", "predict", cut, pairs_file]
    result = subprocess.run(command, capture_output=True, text=True)
    [message] = result.stderr.splitlines()
    assert message.startswith(f"error: {cut}: not a model archive, or truncated")
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize("command", ["evaluate", "predict"])
def test_a_file_that_is_not_this_models_weights_is_named(
    command, run_allennlp, pair_archive, pairs_file, save
):
    weights = torch.load(pair_archive.with_name("best.th"))
    wrong = [
        pairs_file,
        pair_archive,
        save(b"", "empty.th"),
        save(pair_archive.with_name("best.th").read_bytes()[:9000]),
    ]
    for number, state in enumerate([[1], {"epoch": 1}, dict.fromkeys(weights, torch.zeros(1))]):
        wrong.append(save(b"", f"{number}.th"))
        torch.save(state, wrong[-1])
    for file in wrong:
        with pytest.raises(SystemExit, match=rf"\Aerror: .*{file.name}: .*weights.*\Z"):
            run_allennlp(command, pair_archive, pairs_file, "--weights-file", file)


@pytest.mark.parametrize("section", ["model", "trainer", "dataset_reader", "data_loader"])
def test_a_nested_override_is_told_to_use_dots(section, train_into, tmp_path):
    with pytest.raises(SystemExit, match=f'name it with dots: "{section}.seed"'):
        train_into(tmp_path, {section: {"seed": 1}})


def test_a_nested_override_of_an_archive_is_told_to_use_dots(evaluate, pair_archive, pairs_file):
    with pytest.raises(SystemExit, match=r'name it with dots: "model\.seed"'):
        evaluate(pair_archive, pairs_file, "-o", '{"model": {"seed": 1}}')


def test_evaluating_into_a_full_disk_is_one_message(run_allennlp, pair_archive, pairs_file):
    failure = pytest.raises(SystemExit, match=r"\Aerror: standard output: No space left on device\Z")
    with Path("/dev/full").open("w", encoding="utf-8") as full, redirect_stdout(full), failure:
        run_allennlp("evaluate", pair_archive, pairs_file)
