import json
from pathlib import Path

import numpy as np
import pytest
import torch
from allennlp.data import Vocabulary
from allennlp.predictors import Predictor

from cer_plugin import CausalScorer
from cer_plugin.dataset_readers.anli import AnliReader
from cer_plugin.errors import InputError
from cer_plugin.models.choosers.anli_connective import AnliConnective
from cer_plugin.models.choosers.pair_choice import PairTemplate
from cer_plugin.nn.connective.inference import InferenceWitness

DEV = Path(__file__).parents[3] / "training_config/sample/anli/dev.jsonl"
STORY = json.loads(DEV.read_bytes().splitlines()[0])
PAIRS = [PairTemplate(["obs1"], ["hypothesis"]), PairTemplate(["hypothesis"], ["obs2"])]


def probabilities(model):
    return model([row["questions"] for row in AnliReader().read(DEV)])["probabilities"]


@pytest.fixture(scope="module")
def tuned(train_config, connective_archive):
    return train_config(
        "anli_connective", {"trainer.num_epochs": 2}, data=DEV, CER_INIT=str(connective_archive)
    )


def test_untrained_it_adds_up_the_scorers_log_odds(connective_archive):
    scorer = CausalScorer.load(connective_archive)
    steps = [[(STORY["obs1"], STORY[name]), (STORY[name], STORY["obs2"])] for name in ("hyp1", "hyp2")]
    causal = torch.tensor(np.array([scorer.score(pairs)[:, 0] for pairs in steps]))
    model = AnliConnective(Vocabulary.empty(), PAIRS, str(connective_archive))
    torch.testing.assert_close(probabilities(model)[0], causal.logit().sum(1).softmax(0), atol=1e-4, rtol=0)


def test_tuning_moves_only_the_head_and_the_archive_predicts(tuned, connective_archive):
    predictor = Predictor.from_path(tuned)
    start = CausalScorer.load(connective_archive).network.state_dict()
    weights = predictor._model.network.state_dict()
    assert {name.split(".")[0] for name in start if not start[name].equal(weights[name])} == {"head"}
    batch = probabilities(predictor._model)[0].tolist()
    assert predictor.predict_json(STORY)["probabilities"] == pytest.approx(batch, abs=1e-4)


def test_a_later_process_finds_the_runs_evidence(tuned, connective_archive, monkeypatch):
    monkeypatch.setattr(InferenceWitness, "forward", lambda *_: pytest.fail("a pair was read again"))
    settings = {"init_archive": str(connective_archive), "serialization_dir": str(tuned.parent)}
    assert len(probabilities(AnliConnective(Vocabulary.empty(), PAIRS, **settings))) == 8


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="is not a connective model"):
        AnliConnective(Vocabulary.empty(), PAIRS, str(DEV.parents[3] / "fixtures/exported_v1"))
