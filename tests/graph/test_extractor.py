import pickle
import subprocess
import sys

import numpy as np
import pytest

from cer_plugin import CausalExtractor
from cer_plugin.errors import UserError
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.records import CAUSE, EFFECT, LABELS


class KnowsAboutIce:
    """Takes a sentence about ice for the cause of any other."""

    network = None

    def __init__(self):
        self.asked = []

    def score(self, pairs, *, truncate):
        self.asked += pairs
        rows = np.zeros((len(pairs), len(LABELS)))
        for row, (first, second) in zip(rows, pairs, strict=True):
            row[[LABELS.index(CAUSE), LABELS.index(EFFECT)]] = "ice" in first, "ice" in second
        return rows

    def length_faults(self, pairs):
        return [None] * len(pairs)


@pytest.fixture(scope="module")
def extractor(pair_archive):
    return CausalExtractor.load(pair_archive, progress=False)


def test_the_score_is_the_models_for_the_two_spans(extractor):
    steps = []
    (link,) = extractor.extract("The bus was late due to\nthe deep\nsnow.", lambda *step: steps.append(step))
    expected = extractor.scorer.score([("The deep snow.", "The bus was late.")])[0, LABELS.index(CAUSE)]
    assert link.score == pytest.approx(expected)
    assert steps == [(1, 1)]
    assert link.to_json() == {
        "cause": {"text": "the deep\nsnow", "start": 24, "end": 37},
        "effect": {"text": "The bus was late", "start": 0, "end": 16},
        **{"kind": "phrase", "marker": "due to", "score": link.score, "truncated": False},
    }


def test_a_span_past_the_models_window_is_kept_whole_and_marked(extractor):
    cause = "a fault in /" + "x/" * 600
    (link,) = extractor.extract(f"The bus was late due to {cause}")
    assert (link.cause.text, link.truncated) == (cause, True)
    assert 0 <= link.score <= 1


def test_a_low_score_does_not_drop_a_stated_link():
    (link,) = CausalExtractor(KnowsAboutIce()).extract("The bus was late due to fog. The road had ice on it.")
    assert (link.kind, link.score) == ("phrase", 0)


def test_the_model_chooses_implied_links_and_their_direction():
    text = "The bus was late. The road had ice on it.\n\nWe drank some tea. The shop was shut."
    (link,) = CausalExtractor(KnowsAboutIce(), implied=True).extract(text)
    assert (link.cause.text, link.effect.text) == ("The road had ice on it", "The bus was late")
    assert (link.kind, link.marker, link.score) == ("implied", None, 1)


def test_a_language_model_chooses_the_neighbours_that_are_scored(connective_archive, monkeypatch):
    extractor, knows = CausalExtractor.load(connective_archive, implied=True), KnowsAboutIce()
    witness = extractor.scorer.network.witnesses["language_model"]
    assert 0 < witness.so_and_because([("It froze.", "We slid.")]).sum() < 1
    shares = {
        "The bus was late.": [0.1, 0.6],
        "The pond had ice on it.": [0.1, 0.1],
        "We left home.": [0.9, 0],
    }
    monkeypatch.setattr(witness, "so_and_because", lambda pairs: np.array([shares[one] for one, _ in pairs]))
    monkeypatch.setattr(extractor.scorer, "score", knows.score)
    endings = ["The road had ice on it.", "A dog barked twice.", "The lake had ice on it."]
    (link,) = extractor.extract("\n\n".join(map(" ".join, zip(shares, endings, strict=True))))
    assert (link.cause.text, link.effect.text, link.score) == (
        "The road had ice on it",
        "The bus was late",
        1,
    )
    assert len(knows.asked) == 2


@pytest.mark.parametrize(
    "text",
    [
        "The road had ice on it. So the bus was late.",
        "The road had ice on it. But the bus was early.",
        "The road had ice on it. Was the bus late?",
        "The road had ice on it.\n\nThe bus was late.",
    ],
)
def test_these_neighbours_imply_nothing(text):
    assert "implied" not in [
        link.kind for link in CausalExtractor(KnowsAboutIce(), implied=True).extract(text)
    ]


def test_offsets_are_into_the_text_of_a_markdown_document(save):
    path = save(
        "# Outage\n\n```\nx caused y\n```\n\n- 10:02 UTC - A **bad** `db_host` caused [errors](u).\n", "a.md"
    )
    (document,) = read_documents(path, ReadingLog())
    (link,) = pickle.loads(pickle.dumps(CausalExtractor())).extract_document(document)
    assert [document.text[span.start : span.end] for span in (link.cause, link.effect)] == [
        *("A bad db_host", "errors")
    ]
    assert document.place(link.cause.start) == {"line": 7}


def test_stated_only_loads_no_scorer():
    program = """
import sys
sys.modules["torch"] = None
from cer_plugin import CausalExtractor
(link,) = CausalExtractor.load(stated_only=True).extract("Hail caused the damage.")
assert link.score is None and "cer_plugin.scoring.scorer" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_misuse_is_explained():
    assert CausalExtractor().extract(" \n") == []
    with pytest.raises(UserError, match="must be a string, not a list"):
        CausalExtractor().extract(["Hail caused the damage."])
    with pytest.raises(UserError, match="implied links need a model"):
        CausalExtractor.load(stated_only=True, implied=True)
