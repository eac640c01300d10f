import json

import pytest

from cer_plugin.cli import main
from cer_plugin.errors import InputError
from cer_plugin.formats.arct import Argument, read_arguments
from cer_plugin.formats.arct_answers import read_answers

HEADER = "#id\twarrant0\twarrant1\tcorrectLabelW0orW1\treason\tclaim\tdebateTitle\n"
LABELLED = HEADER + 'a\tit is\tit is not\t1\t"Fresh" means little.\tBan "fresh"\tT\nb\tyes\tno\t0\tR.\tC\tT\n'
UNLABELLED = (
    "#id\twarrant0\twarrant1\treason\tclaim\n"
    'a\tit is\tit is not\t"Fresh" means little.\tBan "fresh"\nb\tyes\tno\tR.\tC\n'
)
QUOTED_AND_REORDERED = (
    "claim\t#id\tcorrectLabelW0orW1\treason\twarrant1\twarrant0\tadversarial\n"
    '"Ban ""fresh"""\ta\t1\t"""Fresh"" means little."\tit is not\tit is\tFalse\nC\tb\t0\tR.\tno\tyes\tTrue\n'
)
TRUTH = "# The labels\n#\n#id\tcorrectLabelW0orW1\nb   0\na\t1\n"
EXPECTED = [
    Argument('"Fresh" means little.', 'Ban "fresh"', "it is", "it is not", 1, "a"),
    Argument("R.", "C", "yes", "no", 0, "b"),
]


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("text", [LABELLED, QUOTED_AND_REORDERED])
def test_reads_the_original_and_the_adversarial_layout(write, text):
    assert list(read_arguments(write(text))) == EXPECTED


@pytest.mark.parametrize("name", ["truth.txt", "test-only-labels.txt"])
def test_labels_come_from_a_truth_file_by_id(write, name):
    truth = write(TRUTH, name)
    assert list(read_arguments(write(UNLABELLED), truth)) == EXPECTED
    assert list(read_arguments(write(UNLABELLED, "test-only-data.txt"))) == EXPECTED
    assert [argument.label for argument in read_arguments(write(UNLABELLED))] == [None, None]


def test_the_swapped_set_keeps_both_rows_of_an_id(write):
    path = write(HEADER + "a\tx\ty\t0\tR\tC\tT\na\ty\tx\t1\tR\tC\tT\n")
    assert [(row.warrant0, row.label) for row in read_arguments(path)] == [("x", 0), ("y", 1)]


@pytest.mark.parametrize(
    ("text", "truth", "message"),
    [
        (LABELLED.replace("\t0\t", "\t2\t"), None, "line 3: unknown correctLabelW0orW1 '2'"),
        (LABELLED.replace("\t0\t", "\t\t"), None, "line 3: has no label"),
        (LABELLED.replace("\tyes\t", "\t\t"), None, "line 3: 'warrant0' is empty"),
        (LABELLED.replace("claim", "thesis"), None, "line 1: .* no column 'claim'"),
        (UNLABELLED, "a 1\n", "line 3: the id 'b' is not in"),
        (LABELLED, "a 0\nb 0\n", "line 2: the label is 1 here, but 0 in"),
    ],
)
def test_bad_data_is_refused_with_its_line(write, text, truth, message):
    with pytest.raises(InputError, match=message):
        list(read_arguments(write(text), truth and write(truth, "answers.txt")))


@pytest.mark.parametrize(
    "text",
    [
        TRUTH,
        LABELLED,
        "label,id\n1,a\n0,b\n",
        "id;label;note\na;1;x y\nb;0;\n",
        "id,label\r\na,1\r\nb,0.0\r\n",
        '"a";"1"\n;\nb;0;\n',
    ],
)
def test_answers_are_read_from_any_labelled_file(write, text):
    assert read_answers(write(text)) == {"a": 1, "b": 0}


def test_predictions_export_to_the_official_format_and_are_scored_by_id(write, tmp_path, capsys):
    predictions = write("".join(json.dumps({"id": name, "label": 1}) + "\n" for name in "ab"))
    submission = tmp_path / "submission.txt"
    assert main(["arct", "export", predictions, "-o", str(submission)]) == 0
    assert submission.read_text(encoding="utf-8") == "a 1\nb 1\n"
    assert main(["arct", "score", str(submission), write(TRUTH, "truth.txt")]) == 0
    assert capsys.readouterr().out.endswith("accuracy 0.5000 (1/2)\n")
    main(["arct", "score", write("a 1\nb 0\n"), write(TRUTH, "truth.txt")])
    assert capsys.readouterr().out == "accuracy 1.0000 (2/2)\n"


@pytest.mark.parametrize(
    ("submission", "message"),
    [
        ("a 1\n", "lacks 1 of the 2 ids"),
        ("a 1\nb 0\nc 1\n", "lacks 1 of its ids, such as 'c'"),
        ("a 1\nb 0\na 0\n", "line 3: the id 'a' occurs twice"),
        ("a 1\nb\n", "line 2: expected an id and a label"),
        ("# nothing\n", "holds no rows"),
    ],
)
def test_a_faulty_submission_gets_no_score(write, capsys, submission, message):
    assert main(["arct", "score", write(submission), write(TRUTH, "truth.txt")]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("row", [{"label": 1}, {"id": "two words", "label": 1}, {"id": "#1", "label": 1}])
def test_an_export_that_could_not_be_read_back_is_not_written(write, tmp_path, row):
    assert main(["arct", "export", write(json.dumps(row)), "-o", str(tmp_path / "out.txt")]) == 1
    assert not (tmp_path / "out.txt").exists()
