import json
import os
import re
from pathlib import Path

import pytest

from cer_plugin.errors import InputError
from cer_plugin.experiments.sweep import provenance
from cer_plugin.experiments.sweep.planning import load_grid, make_plan
from cer_plugin.experiments.sweep.records import Plan, without_local_paths

ROOT = Path(__file__).parents[3]
A = {"name": "a", "config": "config.jsonnet"}
B = {"name": "b", "config": "config.jsonnet"}
TABLE = {"title": "T", "columns": [{"title": "Dev", "evaluation": "dev"}]}
CONFIG = "{ train_data_path: 'train.txt', trainer: { type: 'cer' }, init: std.extVar('CER_INIT'), lr: 1 }"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.jsonnet").write_text(CONFIG, encoding="utf-8")
    Path("train.txt").write_text("rows", encoding="utf-8")

    def make(*systems, reuse_runs=False, **keys):
        Path("grid.json").write_text(json.dumps({"systems": systems, **keys}), encoding="utf-8")
        return make_plan(Path("grid.json"), "cpu", tmp_path / "out", reuse_runs=reuse_runs).runs

    return make


@pytest.mark.parametrize(
    ("systems", "keys", "message"),
    [
        ([{**A, "seed": 1}], {}, "systems[0].seed: unknown key"),
        ([{"name": "a"}], {}, "exactly one of config, archive and ensemble"),
        ([A, A], {}, "two systems are named 'a'"),
        ([{**A, "init": "c"}], {}, "no system named 'c'"),
        ([{**A, "init": "b"}, {**B, "init": "a"}], {}, "in a circle"),
        ([A, {**B, "init": "a", "seeds": [3]}], {"seeds": [1, 2]}, "'b' has seed 3"),
        ([A], {"seeds": [1, 1]}, "a seed twice"),
        ([A, {"name": "vote", "ensemble": ["a"]}], {}, "at least two runs"),
        ([A], {"tables": [{**TABLE, "rows": [{"system": "a"}]}]}, "names the evaluation 'dev' for 'a'"),
        ([A], {"tables": [{**TABLE, "rows": [{"paper": [0.5, 0.6]}]}]}, "one entry for each of the columns"),
        ([A], {"env": {"HF_TOKEN": "hf_x"}}, "env would store HF_TOKEN"),
        ([A], {"format_version": 2}, "grid format version 2"),
    ],
)
def test_a_wrong_grid_is_refused_by_name(plan, systems, keys, message):
    with pytest.raises(InputError, match=f"grid.json: .*{re.escape(message)}"):
        plan(*systems, **keys)


def test_folders_follow_settings_data_and_earlier_stages_but_not_locations(plan):
    def folders(**overrides):
        return {run.folder for run in plan({**A, "overrides": overrides}, {**B, "init": "a"})}

    first = folders()
    assert first.isdisjoint(folders(lr=2))
    Path("moved.txt").write_text("rows", encoding="utf-8")
    Path("cer").mkdir()  # The trainer's type is no path.
    assert folders(train_data_path="moved.txt") == first
    Path("train.txt").write_text("other rows", encoding="utf-8")
    assert first.isdisjoint(folders())


def test_a_change_of_code_makes_new_runs_unless_the_old_are_asked_for(plan, save, monkeypatch, tmp_path):
    def folders(**options):
        return [run.folder for run in plan(A, {**B, "init": "a"}, **options)]

    monkeypatch.setattr(provenance, "_PACKAGE", save("x = 1", "package/nn/head.py").parents[1])
    save("mine", ".allennlp_plugins")
    save("y = 1", "mine/model.py")
    first = folders()
    for folder in first:
        save("{}", f"out/{folder}/run.json")
    save("z = 1", "package/cli/rank.py")
    assert folders() == first
    save("x = 2", "package/nn/head.py")
    second = folders()
    save("y = 2", "mine/model.py")
    assert len({*first, *second, *folders()}) == 6
    assert folders(reuse_runs=True) == first


def test_the_runs_of_a_stored_sweep_can_be_reused(tmp_path, monkeypatch):
    stored = Plan.read(ROOT / "fixtures/sweep_v1/sweep.json")
    monkeypatch.chdir(ROOT)
    (tmp_path / "config.json").write_text(json.dumps(stored.runs[0].config), encoding="utf-8")
    grid = {"systems": [{"name": "not", "config": "config.json"}]}
    (tmp_path / "grid.json").write_text(json.dumps(grid), encoding="utf-8")
    (run,) = make_plan(tmp_path / "grid.json", "cpu", ROOT / "fixtures/sweep_v1", reuse_runs=True).runs
    assert run.folder == stored.runs[0].folder


def test_a_new_commit_of_a_hub_model_makes_a_new_run(plan, save, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    save("{ model: { backbone: { model_name: 'lab/tiny' } } }", "config.jsonnet")
    folders = set()
    for commit in ("a" * 40, "b" * 40):
        save(commit, "hub/models--lab--tiny/refs/main")
        save("{}", f"hub/models--lab--tiny/snapshots/{commit}/config.json")
        (run,) = plan(A)
        assert run.hub_models == {"lab/tiny": commit}
        folders.add(run.folder)
    assert len(folders) == 2


def test_a_grids_variables_reach_its_configs_and_never_the_environment(plan, save, monkeypatch):
    save("{ corpus: std.native('cer_setting')('CER_CORPUS', null), x: std.extVar('X') }", "config.jsonnet")
    with monkeypatch.context() as patch:
        patch.setattr(os, "putenv", lambda name, _: pytest.fail(f"{name} was set"))
        (run,) = plan({**A, "env": {"X": "1"}}, env={"CER_CORPUS": "roc"})
    assert (run.config["corpus"], run.config["x"]) == ("roc", "1")


@pytest.mark.parametrize(
    ("stored", "shared"),
    [
        ({"data": ["/home/a b/x.csv", "data/y.csv", "/"]}, {"data": ["<local>/x.csv", "data/y.csv", "/"]}),
        ({"data": "https://lab.example/a/x.csv"}, {"data": "https://lab.example/a/x.csv"}),
        ({"reason": "/a/b/x and /c/y: gone"}, {"reason": "<local>/x and <local>/y: gone"}),
        ({"checksums": {"/a/x": "1", "/b/x": "2"}}, {"checksums": {"<local>/x": "1", "<local>/x'": "2"}}),
        ({"notes": ["/a/b/c"]}, {"notes": ["/a/b/c"]}),
    ],
)
def test_local_paths_are_cut_to_their_names(stored, shared):
    assert without_local_paths(stored) == without_local_paths(shared) == shared


def test_a_name_cannot_leave_the_folder_or_collide(plan):
    runs = plan(*({**A, "name": name} for name in ("../../x", "x", "X", "<>")))
    assert len({run.folder for run in runs}) == 4
    assert all(re.fullmatch(r"runs/x/seed1-\w+\.\w+", run.folder) for run in runs)


def test_the_shells_archive_does_not_reach_a_baseline(plan, monkeypatch):
    monkeypatch.setenv("CER_INIT", "pretrained.tar.gz")
    assert plan(A)[0].config["init"] == ""


def test_a_stage_that_would_ignore_its_archive_fails(plan):
    stage = plan(A, {**B, "init": "a", "overrides": {"init": None}})[1]
    assert stage.obstacle.status == "failed" and "does not use CER_INIT" in stage.obstacle.reason


@pytest.mark.parametrize(
    ("data", "is_absent"),
    [
        ({"path": "train.txt", "part": "dev"}, False),
        ({"cer": "./train.txt", "roc": {"path": "roc", "part": "dev"}}, True),
        (["train.txt", "more.txt"], True),
        (None, True),
    ],
)
def test_absent_data_is_found_in_a_path_of_any_shape(plan, data, is_absent):
    (run,) = plan(A, evaluations={"dev": {"data": data}})
    assert bool(run.evaluations["dev"].obstacle) == is_absent


def test_the_manuals_grid_follows_the_profile(tmp_path):
    example = re.search(r"```jsonnet\n(.*?)```", (ROOT / "docs/experiments.md").read_text("utf-8"), re.S)[1]
    grid = tmp_path / "grid.jsonnet"
    grid.write_text(example.replace("'../", f"'{ROOT.as_posix()}/training_config/"), encoding="utf-8")
    assert len(load_grid(grid, "paper").seeds) == 10
    plan = make_plan(grid, "cpu", tmp_path)
    assert len(plan.runs) == 8 and not any(run.obstacle for run in plan.runs)
    assert "model-written sample" in plan.grid.notes[0]


def test_a_ready_models_name_stands_for_an_archive(plan, monkeypatch):
    monkeypatch.setattr("cer_plugin.scoring.loading.NAMES", ("base",))
    named, mistyped = plan({"name": "a", "archive": "base"}, {"name": "b", "archive": "bass"})
    assert (named.archive, named.obstacle, mistyped.obstacle.status) == ("base", None, "absent")
