from pathlib import Path

import pytest

PAIRS = Path(__file__).parents[2] / "fixtures" / "pairs.jsonl"


def test_the_predictor_chooses_the_batch_size(run_allennlp, pair_archive, monkeypatch):
    from cer_plugin.predictors.sentence_pair import PairPredictor

    sizes = []
    monkeypatch.setattr(PairPredictor, "default_batch_size", 10)
    monkeypatch.setattr(PairPredictor, "predict_batch_json", lambda _, rows: sizes.append(len(rows)) or rows)
    run_allennlp("predict", pair_archive, PAIRS)
    assert sizes == [10, 6]


def test_a_bad_line_is_named_and_the_earlier_output_kept(run_allennlp, pair_archive, tmp_path):
    rows, output = tmp_path / "rows.jsonl", tmp_path / "out.jsonl"
    rows.write_bytes(PAIRS.read_bytes() + b"{broken\n")
    output.write_text('{"probabilities": {}}', encoding="utf-8")
    with pytest.raises(SystemExit, match=r"rows\.jsonl, line 17"):
        run_allennlp("predict", pair_archive, rows, "--output-file", output, "--batch-size", 4)
    assert output.read_text(encoding="utf-8") == '{"probabilities": {}}'


def test_a_stock_predictor_still_reads_its_own_lines(run_allennlp, stock_archive, tmp_path, capsys):
    (tmp_path / "rows.jsonl").write_text('{"sentence": "the concert"}\n' * 3, encoding="utf-8")
    run_allennlp("predict", stock_archive, tmp_path / "rows.jsonl")
    assert capsys.readouterr().out.count('"probs"') == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("attention", "must be a JSON object"), ('{"atention": true}', "unknown key 'atention'")],
)
def test_wrong_predictor_arguments_are_named(arguments, message, run_allennlp, pair_archive):
    with pytest.raises(SystemExit, match=message):
        run_allennlp("predict", pair_archive, PAIRS, "--predictor-args", arguments)


def test_a_stock_predictor_replaces_only_its_own_rows(run_allennlp, stock_archive, save, monkeypatch):
    monkeypatch.setattr("allennlp.predictors.Predictor.dump_line", lambda *_: '{"tags": []}\n')
    rows = save('{"sentence": "the concert"}\n', "rows.jsonl")
    other, earlier = save(rows.read_bytes(), "other.jsonl"), save('{"tags": ["O"]}\n', "earlier.jsonl")
    with pytest.raises(SystemExit, match="does not hold predictions"):
        run_allennlp("predict", stock_archive, rows, "--output-file", other)
    run_allennlp("predict", stock_archive, rows, "--output-file", earlier)
    assert (other.read_bytes(), earlier.read_bytes()) == (rows.read_bytes(), b'{"tags": []}\n')
