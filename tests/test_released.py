"""What users' programs and stored files rely on."""

import inspect
import json
import re
import shutil
from pathlib import Path

import pytest
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor
from allennlp.training import Trainer

from cer_plugin import CausalScorer
from cer_plugin.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIR = ("The road froze.", "The bus came late.")
SCORES_WHEN_STORED = pytest.approx([0.35258, 0.36021, 0.28721], abs=1e-4)


def test_a_format_1_archive_scores_as_it_did():
    assert CausalScorer.load(FIXTURES / "archive_v1.tar.gz").score([PAIR])[0] == SCORES_WHEN_STORED


def test_a_format_1_exported_folder_scores_as_it_did():
    assert CausalScorer.load(FIXTURES / "exported_v1").score([PAIR])[0] == SCORES_WHEN_STORED


def test_a_format_1_cache_still_fits_its_archive(tmp_path):
    scorer = CausalScorer.load(FIXTURES / "archive_v1.tar.gz")
    saved = scorer.load_cache(shutil.copy(FIXTURES / "cache_v1.sqlite", tmp_path))
    scorer.save_cache(tmp_path / "cache_v1.sqlite", ["It rained."])
    assert all(sentence in saved for sentence in (*PAIR, "It rained."))
    assert scorer.score([PAIR])[0] == SCORES_WHEN_STORED


def test_a_format_1_checkpoint_trains_on_from_where_it_stopped(run_allennlp, tmp_path, monkeypatch):
    run = shutil.copytree(FIXTURES / "checkpoint_v1", tmp_path / "run")
    monkeypatch.chdir(FIXTURES)  # Its config names pairs.jsonl.
    run_allennlp("train", run / "config.json", "-s", run, "--recover")
    # Only the last two batches of the second epoch were left: 8 rows, each with a mirror and a negative.
    assert [file.name for file in run.glob("metrics_epoch_*")] == ["metrics_epoch_1.json"]
    assert json.loads((run / "metrics.json").read_bytes())["training_rows"] == 8 * 3
    assert CausalScorer.load(run / "model.tar.gz").score([PAIR]).sum() == pytest.approx(1)


def test_a_format_1_mined_corpus_is_read_whole(tmp_path):
    assert main(["dataset", str(FIXTURES / "mined_v1"), "-o", str(tmp_path / "cer")]) == 0
    lines = [line for file in tmp_path.glob("cer/*.jsonl") for line in file.read_bytes().splitlines()]
    assert sorted(json.loads(line)["sentence2"] for line in lines) == [
        "A fuse had blown.",
        "The farmer moved his sheep.",
        "The road had frozen.",
    ]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (DatasetReader, "sentence_pairs atomic ecare copa roc arct anli anli_transformer_mc"),
        (Model, "pair_classifier entailment_baseline sentence_probe multiple_choice anli anli_hugging_face"),
        (Model, "arct_lstm arct_transformer arct_cue pair_ensemble choice_ensemble"),
        (Predictor, "sentence_pair arct anli choice_ensemble"),
        (Trainer, "cer"),
    ],
)
def test_registered_names_resolve_to_this_plugin(kind, names):
    for name in names.split():
        assert kind.resolve_class_name(name)[0].__module__.startswith("cer_plugin."), name


@pytest.mark.parametrize(
    ("command", "flags"),
    {
        "setup": "--no-tagger",
        "configs": "DIR",
        "fetch": "--data --mirror --retries --force --list",
        "mine": "--output --workers --executor --markers --rules --source --text-field --chunk-mb --force",
        "dataset": "--output --seed --split --split-by --reverse --reverse-evaluation --negatives --anli",
        "prepare": "--data --mirror",
        "rank": "--candidates --relation --top --json --cache --precision --device",
        "score": "--model --json --input --output --truncate",
        "export": "--output",
        "explain": "--output --layer --head",
        "arct": "export score",
        "anli": "export",
        "sweep": "--output --profile --only --build-only --workers --threads --executor",
        "ensemble": "--output",
        "report": "--output",
    }.items(),
)
def test_commands_keep_their_flags(command, flags, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert set(flags.split()) <= set(re.findall(r"[\w-]+", capsys.readouterr().out))


def test_configs_keep_their_names():
    names = (
        "bert bert_mul bert_infersent roberta roberta_mul roberta_infersent esim sentence_probe "
        "transformer_se transformer_infersent transformer_mul transformer_full multitask causal "
        "anli anli_nli anli_deberta zero_shot arct_lstm arct_transformer arct_not_rule "
        "experiments/table6 experiments/table7 experiments/arct"
    )
    configs = FIXTURES.with_name("training_config")
    assert [name for name in names.split() if not (configs / f"{name}.jsonnet").is_file()] == []


@pytest.mark.parametrize(
    ("method", "parameters"),
    {
        "load": "archive device precision cache_megabytes batch_tokens progress",
        "score": "self pairs",
        "score_all": "self sentences",
        "rank": "self text candidates relation top_k",
        "score_table": "self frame first second",
        "embed": "self pairs",
        "save_cache": "self path sentences",
        "load_cache": "self path",
    }.items(),
)
def test_the_scorer_keeps_its_parameters(method, parameters):
    assert " ".join(inspect.signature(getattr(CausalScorer, method)).parameters).startswith(parameters)
