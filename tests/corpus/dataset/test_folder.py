import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cer_plugin.cli import main
from cer_plugin.errors import InputError
from cer_plugin.sampling.pair_split import PairSplit

SPLIT_FILES = {"train.jsonl", "dev.jsonl", "test.jsonl"}


def test_the_folder_describes_itself(dataset, corpus, capsys):
    dataset.build(corpus(source="<b>|"))
    assert set(dataset.files) == {*SPLIT_FILES, "manifest.json", "DATA_CARD.md"}
    assert dataset.manifest["format_version"] == 1
    assert dataset.manifest["splits"]["dev"]["markers"] == {"so": 10}
    card = dataset.files["DATA_CARD.md"].decode()
    assert "| documents | 90 | 5 | 5 |" in card and r"| \<b\>\| | 180 | 10 | 10 |" in card
    assert "180 pairs (90.0%) from 90 documents" in capsys.readouterr().out


def test_a_dataset_is_an_input_but_not_its_own(dataset, corpus, capsys):
    splits = dataset.build(corpus())
    assert dataset(dataset.output) == 1
    assert "destroy the input" in capsys.readouterr().err
    assert dataset(dataset.output.rename(dataset.root / "earlier")) == 0
    assert dataset.splits == splits


def test_a_newer_dataset_is_neither_read_nor_overwritten(dataset, corpus, capsys):
    dataset.build(corpus())
    newer = json.dumps(dataset.manifest | {"format_version": 2})
    (dataset.output / "manifest.json").write_text(newer, encoding="utf-8")
    with pytest.raises(InputError, match="dataset format version 2"):
        PairSplit.open(dataset.output / "train.jsonl")
    assert dataset(dataset.root / "input.jsonl") == 1
    assert "dataset format version 2" in capsys.readouterr().err


def test_other_peoples_files_are_overwritten_only_by_force(dataset, corpus):
    dataset.write(f"{dataset.output.name}/dev.jsonl", ["theirs"])
    dataset.write(f"{dataset.output.name}/notes.txt", ["theirs"])
    assert dataset(dataset.write("input.jsonl", corpus())) == 1
    assert set(dataset.files.values()) == {b'"theirs"\n'}
    dataset.build(corpus(), "--force")
    assert dataset.files["notes.txt"] == b'"theirs"\n'


@pytest.mark.parametrize("name", ["dev.jsonl", "DATA_CARD.md"])
def test_a_corrected_file_is_replaced_only_by_force(dataset, corpus, capsys, name):
    dataset.build(corpus())
    file = dataset.output / name
    file.write_bytes(file.read_bytes().replace(b"isCauseOf", b"noRelation", 1))
    corrected = dataset.files
    assert dataset(dataset.root / "input.jsonl") == 1
    assert f"{name}: has been edited" in capsys.readouterr().err and dataset.files == corrected
    dataset.build(corpus(), "--force")
    assert dataset.files != corrected


def test_a_released_dataset_is_read_but_replaced_only_by_force(dataset, corpus, capsys):
    released = Path(__file__).parents[3] / "fixtures/dataset_v1"
    assert dataset(released) == 0
    assert all(dataset.files[name] == (released / name).read_bytes() for name in SPLIT_FILES)
    shutil.copytree(released, dataset.output, dirs_exist_ok=True)
    assert dataset(dataset.write("input.jsonl", corpus())) == 1
    assert "may have been edited" in capsys.readouterr().err


def test_a_full_disk_leaves_the_earlier_dataset(dataset, corpus, capsys):
    resource = pytest.importorskip("resource")
    dataset.build(corpus())
    earlier = dataset.files
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (10_000, 40_000):  # Too little for the spool; enough for that, but not for train.
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            status = dataset(dataset.root / "input.jsonl", "--reverse")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert status == 1 and str(dataset.output) in capsys.readouterr().err
        assert dataset.files == earlier


@pytest.mark.parametrize("moves", range(5))
def test_stopping_between_two_files_never_mixes_two_runs(dataset, corpus, monkeypatch, moves):
    dataset.build(corpus(), "--seed", 1)
    move, count = Path.replace, itertools.count()

    def move_or_stop(source, target):
        if next(count) == moves:
            raise KeyboardInterrupt
        return move(source, target)

    monkeypatch.setattr(Path, "replace", move_or_stop)
    assert dataset(dataset.root / "input.jsonl") == 130
    left = {name: content for name, content in dataset.files.items() if name in SPLIT_FILES}
    dataset.build(corpus())
    assert "train.jsonl" not in left and left.items() <= dataset.files.items()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_running_build_locks_out_another_and_a_killed_one_is_cleared(dataset, corpus, capsys):
    os.mkfifo(pipe := dataset.root / "pipe")
    command = [sys.executable, "-m", "cer_plugin.cli", "dataset", pipe, "-o", dataset.output]
    with subprocess.Popen(command) as process, pipe.open("wb"):
        status = dataset(dataset.write("input.jsonl", corpus()))
        process.kill()
    assert status == 1 and "another `cer dataset`" in capsys.readouterr().err
    assert SPLIT_FILES.isdisjoint(dataset.files)
    dataset.build(corpus())
    assert not any(name.startswith(".") for name in dataset.files)


def test_building_imports_neither_torch_nor_allennlp(dataset, corpus):
    script = (
        "import sys; from cer_plugin.cli import main;"
        "sys.exit(main(sys.argv[1:]) or {'torch', 'allennlp'} & set(sys.modules) or 0)"
    )
    arguments = ["dataset", dataset.write("input.jsonl", corpus()), "-o", dataset.output]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)


def test_the_card_and_the_manifest_name_no_local_folder(tmp_path):
    mined = Path(__file__).parents[3] / "fixtures" / "mined_v1"
    assert main(["dataset", str(mined), str(mined.with_name("pairs.jsonl")), "-o", str(tmp_path)]) == 0
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    paths = [file["path"] for file in manifest["inputs"]]
    assert paths == ["<local>/mined_v1/pairs/00000-00000.jsonl", "<local>/pairs.jsonl"]
    assert "fixtures" not in (tmp_path / "DATA_CARD.md").read_text(encoding="utf-8")
