import json
import shutil
from pathlib import Path

import pytest
import torch
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.cli import main
from cer_plugin.models.ensembles.voting import vote

ROOT = Path(__file__).parents[3]
PAIRS = ROOT / "fixtures/pairs.jsonl"
ARCT = ROOT / "training_config/sample/arct/train.tsv"


@pytest.fixture(scope="module")
def arct_members(train_config):
    return [
        train_config("arct_lstm", {"model.width": 8}, data=ARCT),
        train_config(
            "arct_lstm", {"model.width": 8, "model.withhold": ["reason"], "pytorch_seed": 5}, data=ARCT
        ),
        train_config("arct_not_rule", data=ARCT),
    ]


@pytest.fixture(scope="module")
def pair_members(train_config, pair_archive, tiny_roberta, tmp_path_factory):
    backbone = shutil.copytree(tiny_roberta, tmp_path_factory.mktemp("gone") / "roberta")
    other = train_config("roberta", backbone=backbone)
    shutil.rmtree(backbone)
    return [pair_archive, other, train_config("esim", CER_VECTORS="random")]


def ensemble(members, output):
    return main(["ensemble", *map(str, members), "-o", str(output)])


def test_the_majority_beats_confidence_and_a_tie_goes_to_it():
    members = torch.tensor([[[0.51, 0.49]], [[0.51, 0.49]], [[0.0, 1.0]]])
    assert vote(members).argmax() == 0
    assert vote(members[1:]).argmax() == 1
    assert vote(members).sum() == pytest.approx(1)


@pytest.mark.parametrize(("kind", "data"), [("arct_members", ARCT), ("pair_members", PAIRS)])
def test_the_archive_predicts_its_members_vote(request, run_allennlp, tmp_path, kind, data):
    members = request.getfixturevalue(kind)
    copies = [shutil.copy(member, tmp_path / f"{number}.tar.gz") for number, member in enumerate(members)]
    assert ensemble(copies, tmp_path / "vote.tar.gz") == 0
    for copy in copies:
        copy.unlink()
    run_allennlp("predict", tmp_path / "vote.tar.gz", data, "--output-file", tmp_path / "out.jsonl")
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()))

    predictors = list(map(Predictor.from_path, members))
    answers = [each.predict_batch_json(list(each.read_inputs(str(data)))) for each in predictors]
    assert any(len({answer["label"] for answer in row}) > 1 for row in zip(*answers, strict=True))
    for row, *given in zip(rows, *answers, strict=True):
        standing = {
            label: (sum(a["label"] == label for a in given), sum(a["probabilities"][label] for a in given))
            for label in {answer["label"] for answer in given}
        }
        assert row["label"] == max(standing, key=standing.get)
        assert row["probabilities"][row["label"]] == pytest.approx(
            (standing[row["label"]][0] + standing[row["label"]][1] / len(given)) / (len(given) + 1), abs=1e-5
        )


def test_evaluate_scores_the_vote_and_an_ensemble_can_be_a_member(arct_members, run_allennlp, tmp_path):
    assert ensemble(arct_members[:2], tmp_path / "inner.tar.gz") == 0
    assert ensemble([tmp_path / "inner.tar.gz", arct_members[2]], tmp_path / "vote.tar.gz") == 0
    assert ensemble(arct_members[1:], tmp_path / "inner.tar.gz") == 0, "a rerun replaces an ensemble"
    run_allennlp("evaluate", tmp_path / "vote.tar.gz", ARCT, "--output-file", tmp_path / "metrics.json")
    predictor = Predictor.from_path(tmp_path / "vote.tar.gz")
    rows = list(predictor._dataset_reader.read(ARCT))
    hits = [predictor.predict_instance(row)["label"] == row["questions"].question.answer for row in rows]
    metrics = json.loads((tmp_path / "metrics.json").read_text(encoding="utf-8"))
    assert metrics["accuracy"] == pytest.approx(sum(hits) / len(hits))


def test_wrong_members_are_refused(arct_members, pair_archive, train_config, tmp_path, capsys):
    two_classes = train_config("bert_mul", {"model.training_pairs.negatives": 0})
    (tmp_path / "cut.tar.gz").write_bytes(pair_archive.read_bytes()[:5000])
    cases = {
        "is a model for arct, but": arct_members[0],
        "is a pair model for isCauseOf, isEffectOf, but": two_classes,
        "truncated or damaged": tmp_path / "cut.tar.gz",
        "no such file": tmp_path / "absent.tar.gz",
        "named twice": pair_archive,
    }
    for message, member in cases.items():
        assert ensemble([pair_archive, member], tmp_path / "vote.tar.gz") == 1
        assert message in capsys.readouterr().err
    assert ensemble([pair_archive, two_classes], two_classes) == 1
    assert "would destroy the input" in capsys.readouterr().err
    assert ensemble(arct_members, two_classes) == 1
    assert "is not an ensemble" in capsys.readouterr().err
    assert not (tmp_path / "vote.tar.gz").exists()


def test_an_exported_folder_votes_as_its_archive(pair_archive, tmp_path):
    scores = []
    for member in ("exported_v1", "archive_v1.tar.gz"):
        assert ensemble([pair_archive, ROOT / "fixtures" / member], tmp_path / "vote.tar.gz") == 0
        scores.append(CausalScorer.load(tmp_path / "vote.tar.gz").score([("It rained.", "We got wet.")]))
    assert scores[0] == pytest.approx(scores[1])
