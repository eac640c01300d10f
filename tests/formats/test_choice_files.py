import gzip
import json
from pathlib import Path

import pytest

from cer_plugin.cli import main
from cer_plugin.errors import InputError
from cer_plugin.formats.choice_files import read_questions
from cer_plugin.sampling.held_out import PARTS, part_of

SAMPLE = Path(__file__).parents[2] / "training_config/sample/anli/dev.jsonl"
ROWS = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
UNLABELLED = [{key: value for key, value in row.items() if key != "label"} for row in ROWS]
ANSWERS = [row["label"] - 1 for row in ROWS]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def answers(*arguments):
    return [question.answer for question in read_questions(*arguments)]


def test_labels_lie_inline_beside_elsewhere_or_nowhere(tmp_path):
    stories = write(tmp_path / "dev.jsonl", UNLABELLED)
    elsewhere = write(tmp_path / "gold.txt", [row["label"] for row in ROWS])
    assert answers(stories) == [None] * len(ROWS)
    assert answers(SAMPLE) == answers(stories, elsewhere) == ANSWERS
    elsewhere.rename(tmp_path / "dev-labels.lst")
    (tmp_path / "dev.jsonl.gz").write_bytes(gzip.compress(stories.read_bytes()))
    assert answers(stories) == answers(tmp_path / "dev.jsonl.gz") == ANSWERS


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (UNLABELLED, [1] * 7, "holds 7 labels, but .* has 8 rows"),
        (UNLABELLED, [1] * 9, "holds 9 labels, but .* has 8 rows"),
        (UNLABELLED, [1, 0], "dev-labels.lst, line 2: unknown label '0'; expected one of 1, 2"),
        (ROWS, [2 - answer for answer in ANSWERS], "line 1: its label differs"),
        ([{**ROWS[0], "hyp2": " "}], None, "line 1: 'hyp2' is empty"),
    ],
)
def test_a_fault_shows_before_the_first_row(tmp_path, rows, labels, message):
    if labels:
        write(tmp_path / "dev-labels.lst", labels)
    with pytest.raises(InputError, match=message):
        next(read_questions(write(tmp_path / "dev.jsonl", rows)))


def test_a_partly_labelled_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: has no label"):
        answers(write(tmp_path / "dev.jsonl", [ROWS[0], UNLABELLED[1]]))


def test_a_story_lies_in_one_part_under_all_its_ids(tmp_path):
    rows = [{**ROWS[0], "obs1": f"Day {n % 200} began.", "story_id": n, "hyp1": f"H{n}."} for n in range(400)]
    path = write(tmp_path / "train.jsonl", rows)
    train, dev = ([q.cells["obs1"] for q in read_questions(path) if part_of(q) == part] for part in PARTS)
    assert len(train) + len(dev) == 400 and 4 < len(dev) < 50
    assert set(train).isdisjoint(dev)


@pytest.mark.parametrize(
    ("text", "first_label"),
    [
        ('{"premise": "P", "ask-for": "cause", "hypothesis1": "A", "hypothesis2": "B", "label": 1}', 0),
        ('{"premise": "P", "question": "cause", "choice1": "A", "choice2": "B", "label": 1}', 0),
        (
            '<c><item asks-for="cause" most-plausible-alternative="2">'
            "<p>P</p><a1>A</a1><a2>B</a2></item></c>",
            1,
        ),
    ],
)
def test_causal_questions_put_the_cause_first(tmp_path, text, first_label):
    (tmp_path / "causes").write_text(text, encoding="utf-8")
    (tmp_path / "effects").write_text(text.replace('"cause"', '"effect"'), encoding="utf-8")
    [cause], [effect] = read_questions(tmp_path / "causes"), read_questions(tmp_path / "effects")
    assert cause.choices[cause.answer] == {"cause": "B", "effect": "P"}
    assert effect.choices[effect.answer] == {"cause": "P", "effect": "B"}
    assert cause.first_label == first_label


def test_the_export_refuses_data_in_place_of_predictions(tmp_path, capsys):
    assert main(["anli", "export", str(SAMPLE), "-o", str(tmp_path / "out.lst")]) == 1
    assert "line 1: is not a prediction" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
