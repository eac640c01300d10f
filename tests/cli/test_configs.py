from pathlib import Path

from allennlp.common import Params

from cer_plugin.cli import main


def test_copied_configs_use_the_copied_sample(tmp_path):
    folder = tmp_path / "my configs é"
    assert main(["configs", str(folder)]) == 0
    sample = Path(Params.from_file(folder / "bert_mul.jsonnet")["train_data_path"])
    assert sample.is_file()
    assert sample.is_relative_to(folder)


def test_a_changed_file_is_overwritten_only_by_force(tmp_path, capsys):
    assert main(["configs", str(tmp_path)]) == main(["configs", str(tmp_path)]) == 0
    changed = tmp_path / "bert.jsonnet"
    changed.write_text("mine", encoding="utf-8")
    assert main(["configs", str(tmp_path)]) == 1
    assert "bert.jsonnet differs" in capsys.readouterr().err
    assert changed.read_text(encoding="utf-8") == "mine"
    assert main(["configs", str(tmp_path), "--force"]) == 0
    assert changed.read_text(encoding="utf-8") != "mine"


def test_force_does_not_write_through_a_link(tmp_path, save):
    mine = save("mine")
    (tmp_path / "bert.jsonnet").symlink_to(mine)
    assert main(["configs", str(tmp_path), "--force"]) == 1
    assert mine.read_bytes() == b"mine"
