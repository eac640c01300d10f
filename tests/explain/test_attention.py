import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from cer_plugin.cli import main
from cer_plugin.experiments.report.figures import _mean_over_pairs
from cer_plugin.explain.attention import asymmetry, attention_maps
from cer_plugin.scoring.loading import load_network

SENTENCES = "It rained all night <script>alert(1)</script>.", "We paid $5 for $x^2$ towels."


def test_the_asymmetry_test_is_scipys(pair_archive):
    maps = attention_maps(load_network(pair_archive), *SENTENCES)
    heads = [
        (forward.flatten(), backward.T.flatten())
        for layers in zip(maps.first_to_second, maps.second_to_first, strict=True)
        for forward, backward in zip(*layers, strict=True)
    ]
    found = asymmetry([maps])
    np.testing.assert_allclose(found.t_scores, [abs(stats.ttest_rel(*h).statistic) for h in heads], rtol=1e-3)
    np.testing.assert_allclose(found.correlations, [stats.pearsonr(*h).statistic for h in heads], atol=1e-4)


def test_the_interval_counts_pairs_and_not_heads():
    by_pair = [np.full(50, 1.0), np.array([1.0, 3.0]), np.array([3.0]), np.array([])]
    assert _mean_over_pairs(by_pair) == "mean 2 (-0.484 to 4.48)"
    assert _mean_over_pairs(by_pair[2:]) == "too few pairs"


def test_explain_writes_a_picture_or_a_page_in_which_text_stays_text(pair_archive, tmp_path):
    for name in ("maps.png", "maps.html"):
        assert (
            main(["explain", str(pair_archive), *SENTENCES, "-o", str(tmp_path / name), "--head", "2"]) == 0
        )
    assert (tmp_path / "maps.png").read_bytes().startswith(b"\x89PNG")
    page = (tmp_path / "maps.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    picture = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', page)[1]))
    assert "night" in set(picture.itertext())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["A.", "B.", "-o", "maps.svg", "--layer", "3"], "there is no layer 3; expected 1 to 2"),
        (["A.", " ", "-o", "maps.svg"], "sentence 2 is empty"),
        (["A.", "B.", "-o", "maps.pdf"], "must end in one of .png, .svg, .html"),
    ],
)
def test_explain_refuses_by_name(pair_archive, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["explain", str(pair_archive), *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["maps.png", "maps.svg", "maps.html"])
def test_explain_replaces_only_its_own_output(pair_archive, tmp_path, name):
    command = ["explain", str(pair_archive), "A.", "B.", "-o", str(tmp_path / name)]
    assert (main(command), main(command)) == (0, 0)
    (tmp_path / name).write_bytes(b"Mine.")
    assert (main(command), (tmp_path / name).read_bytes()) == (1, b"Mine.")
