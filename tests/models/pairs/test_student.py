import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.scoring.stored_answers import StoredAnswers

FIXTURES = Path(__file__).parents[3] / "fixtures"
ROWS = list(map(json.loads, (FIXTURES / "pairs.jsonl").read_bytes().splitlines()))
PAIRS = [(row["sentence1"], row["sentence2"]) for row in ROWS]
LONG_ENOUGH = {"trainer.num_epochs": 1, "data_loader.batches_per_epoch": 60, "trainer.optimizer.lr": 5e-3}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The teacher's lessons are the fixture's pairs with cause and effect swapped, so no label gives them."""
    folder = tmp_path_factory.mktemp("student")
    swapped = (row | {"sentence1": row["sentence2"], "sentence2": row["sentence1"]} for row in ROWS)
    unlabelled = ({"sentence1": first, "sentence2": second} for first, second in PAIRS)
    for name, rows in (("swapped", swapped), ("unlabelled", unlabelled)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def distil(train_config, folder):
    def train(teacher, overrides=None, cache="answers"):
        settings = {"model.calibrated": False, "model.teacher": teacher and str(teacher), **(overrides or {})}
        return train_config("distil", settings, CER_CACHE=str(folder / cache))

    return train


@pytest.fixture(scope="module")
def teacher(distil, folder):
    return distil(None, LONG_ENOUGH | {"train_data_path": str(folder / "swapped.jsonl")})


@pytest.fixture(scope="module")
def student(distil, teacher, folder):
    return distil(teacher, LONG_ENOUGH | {"train_data_path": str(folder / "unlabelled.jsonl")})


def says_cause(model):
    scores = CausalScorer.load(model).score(PAIRS)
    return (scores[:, 0] > scores[:, 1]).tolist()


def test_a_student_learns_its_teachers_direction_from_pairs_with_no_label(student, teacher):
    assert says_cause(student) == says_cause(teacher) == [row["label"] == "isEffectOf" for row in ROWS]


def test_a_second_student_reuses_the_answers(student, distil, teacher, folder, monkeypatch):
    monkeypatch.delattr(StoredAnswers, "_ask")
    assert distil(teacher).is_file()
    assert PAIRS[0][0].encode() not in b"".join(file.read_bytes() for file in folder.glob("answers/*"))
    with pytest.raises(AttributeError, match="_ask"):
        distil(student)  # Another teacher's answers are not taken for this one's.


def test_labelled_rows_can_be_kept_from_the_teacher(distil, teacher, monkeypatch):
    monkeypatch.delattr(StoredAnswers, "_ask")
    assert distil(teacher, {"model.ask_about_labelled": False}, cache="empty").is_file()


def test_the_archive_needs_no_teacher_and_does_not_name_its_folder(student, teacher, monkeypatch):
    monkeypatch.delattr(StoredAnswers, "__init__")
    archive = load_archive(student)
    assert str(teacher.parent) not in json.dumps(archive.config.as_dict(quiet=True))
    answer = Predictor.from_archive(archive).predict_json(ROWS[0])["probabilities"]
    scorer = CausalScorer.load(student)
    np.testing.assert_allclose(list(answer.values()), scorer.score(PAIRS[:1])[0], atol=1e-5)


def test_closing_punctuation_changes_no_score(student):
    ends = [(".", ""), ("", "."), (" !", "...  ")]
    pairs = [(f"The road froze{first}", f"The bus came late{second}") for first, second in ends]
    scores = CausalScorer.load(student).score(
        [*pairs, ("The road froze?", "The bus came late"), ("...", ".")]
    )
    np.testing.assert_allclose(scores[1:3], scores[[0, 0]], atol=1e-6)
    assert not np.allclose(scores[3], scores[0], atol=1e-6) and np.isfinite(scores).all()


@pytest.mark.parametrize("rows", [1, 2])
def test_a_batch_with_no_other_rows_to_contrast_has_a_finite_loss(distil, rows, save):
    data = save("\n".join([json.dumps(ROWS[0])] * rows), "same.jsonl")
    archive = distil(None, {"train_data_path": str(data)})
    assert 0 < json.loads(archive.with_name("metrics.json").read_bytes())["training_loss"] < 20


def test_what_cannot_teach_is_refused(distil, train_config, folder):
    with pytest.raises(SystemExit, match="has no label, and the model has no teacher"):
        distil(None, {"train_data_path": str(folder / "unlabelled.jsonl")})
    with pytest.raises(SystemExit, match="bsae: no such archive, folder or ready model"):
        distil("bsae")
    with pytest.raises(UserError, match="never answers noRelation, so it cannot be a teacher"):
        StoredAnswers(train_config("bert_mul", {"model.training_pairs.negatives": 0}))


def test_stored_answers_of_version_1_are_read(tmp_path, monkeypatch):
    answers = StoredAnswers(FIXTURES / "archive_v1.tar.gz")
    expected = answers._ask(PAIRS[:2]).numpy()
    answers.folder = shutil.copytree(FIXTURES / "answers_v1", tmp_path / "answers")
    monkeypatch.delattr(StoredAnswers, "_ask")
    np.testing.assert_allclose(answers(PAIRS[:2]), expected, atol=1e-5)
