"""Real sweeps over tiny models. Each run is a process, forked from one server."""

import json
import multiprocessing.forkserver
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from filelock import FileLock

from cer_plugin.cli import main
from cer_plugin.errors import UserError
from cer_plugin.experiments.report.results import Results
from cer_plugin.experiments.sweep.hardware import with_gpus
from cer_plugin.jobs.work import Resources

ROOT = Path(__file__).parents[3]
PAIRS = str(ROOT / "fixtures/pairs.jsonl")
CONFIGS = ROOT / "training_config"
ARCT = {"dev": {"data": str(CONFIGS / "sample/arct/dev.tsv")}}
KEEP_HEAD = {"model.keep_head": True}
UNREVERSED = {"model.evaluation_pairs.reverse": False}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


@pytest.fixture(scope="module")
def pair_system(tiny_bert):
    def system(name="mul", epochs=1, overrides=(), **keys):
        data = {"train_data_path": PAIRS, "validation_data_path": PAIRS}
        return {
            "name": name,
            "config": str(CONFIGS / "bert_mul.jsonnet"),
            "env": {"CER_BACKBONE": str(tiny_bert)},
            "overrides": {**data, "trainer.num_epochs": epochs, **dict(overrides)},
            **keys,
        }

    return system


def command(folder, systems, *options, **keys):
    folder.mkdir(exist_ok=True)
    grid = {"systems": systems, "evaluations": {"dev": {"data": PAIRS}}, **keys}
    (folder / "grid.json").write_text(json.dumps(grid), encoding="utf-8")
    return ["sweep", str(folder / "grid.json"), "-o", str(folder / "out é"), "--no-gpu", *options]


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("out é/runs/*/*/**/*") if path.is_file()}


def predictions(folder):
    return list(Results(folder / "out é").scores("mul", "dev").predictions())


@pytest.fixture(scope="module")
def swept(tmp_path_factory, pair_system):
    folder = tmp_path_factory.mktemp("sweep")
    stage = {"config": str(CONFIGS / "arct_transformer.jsonnet"), "evaluations": ARCT, "seeds": [2]}
    systems = [
        {"name": "vote", "ensemble": ["mul"]},
        pair_system(),
        {"name": "zero-shot", "init": "mul", "train": False, "overrides": KEEP_HEAD, **stage},
        pair_system("mistyped", overrides={"model.consistant": True}, seeds=[2]),
        {"name": "after mistyped", "init": "mistyped", **stage},
        pair_system("no data", overrides={"train_data_path": str(folder / "roc.csv")}, seeds=[2]),
        {"name": "after no data", "init": "no data", **stage},
    ]
    evaluations = {
        "dev": {"data": PAIRS},
        "origin": {"data": PAIRS, "overrides": UNREVERSED},
        "absent": {"data": str(folder / "absent.jsonl")},
    }
    arguments = command(folder, systems, seeds=[1, 2], evaluations=evaluations)
    return folder, arguments, main(arguments), Results(folder / "out é")


def test_failed_and_absent_runs_do_not_stop_the_others(swept):
    _, _, status, results = swept
    obstacles = {run.system: results.obstacle(run, "dev") for run in results.plan.runs}
    assert status == 1
    assert {name: obstacle and obstacle.status for name, obstacle in obstacles.items()} == {
        **dict.fromkeys(["mul", "vote", "zero-shot"]),
        **dict.fromkeys(["mistyped", "after mistyped"], "failed"),
        **dict.fromkeys(["no data", "after no data"], "absent"),
    }
    assert "consistant" in obstacles["mistyped"].reason
    assert "roc.csv is absent" in obstacles["after no data"].reason
    assert results.scores("mul", "absent").obstacles[0].status == "absent"


@pytest.mark.parametrize(
    ("system", "name", "overrides"), [("mul", "dev", {}), ("vote", "origin", UNREVERSED)]
)
def test_scores_are_those_of_allennlp_evaluate(swept, run_allennlp, tmp_path, system, name, overrides):
    results = swept[3]
    run, scores = results.runs_of(system)[0], results.scores(system, name)
    archive, output = results.root / run.folder / "model.tar.gz", tmp_path / "metrics.json"
    run_allennlp("evaluate", archive, PAIRS, "--output-file", output, "-o", json.dumps(overrides))
    expected = json.loads(output.read_text(encoding="utf-8"))
    assert scores.records[run.seed].metrics == pytest.approx(expected, abs=1e-5)
    assert len(list(scores.items[run.seed]())) == expected["rows"] == (32 if overrides else 48)
    assert scores.hits("accuracy") and scores.hits("direction_accuracy")


def test_a_run_records_what_made_it(swept):
    results = swept[3]
    first, second = map(results.record_of, results.runs_of("mul"))
    assert (first.config["pytorch_seed"], second.config["pytorch_seed"]) == (1, 2)
    assert first.training_metrics["training_loss"] != second.training_metrics["training_loss"]
    assert len(first.checksums["<local>/pairs.jsonl"]) == 64 and "torch" in first.versions


def test_a_stage_starts_from_the_archive_of_its_own_seed(swept):
    results = swept[3]
    record = results.root / results.runs_of("zero-shot")[0].folder / "training/cer/initialisation.json"
    source = json.loads(record.read_text(encoding="utf-8"))["source"]
    assert source == str(results.root / results.runs_of("mul")[1].folder / "model.tar.gz")


def test_a_rerun_does_only_what_is_missing_even_in_a_moved_folder(swept, tmp_path):
    shutil.copytree(swept[0] / "out é", tmp_path / "out é")
    arguments = [*swept[1][:2], "-o", str(tmp_path / "out é"), "--only", "v*", "--only", "zero-shot"]
    next(tmp_path.glob("out é/runs/mul/seed1*/model.tar.gz")).unlink()  # Nothing needs it any more.
    lost = next(tmp_path.glob("out é/runs/vote/*/evaluations/origin*.json"))
    lost.unlink()
    before = written(tmp_path)
    assert main(arguments) == 0
    changed = {path.name for path, time in written(tmp_path).items() if before.get(path) != time}
    assert changed - {"run.log", ".lock"} == {lost.name, lost.with_suffix(".predictions.jsonl.gz").name}


def test_build_only_finds_a_bad_trainer_setting_and_keeps_nothing(tmp_path, pair_system, capsys):
    stage = {"name": "stage", "config": str(CONFIGS / "arct_transformer.jsonnet"), "init": "mul"}
    systems = [
        pair_system(epochs=10**6),
        pair_system("bad", overrides={"trainer.patiense": 1}),
        {**stage, "evaluations": ARCT},
    ]
    assert main(command(tmp_path, systems, "--build-only", seeds=[1, 2, 3])) == 1
    output = capsys.readouterr()
    assert "2 built, 1 failed" in output.err and "trainer.patiense" in output.out
    assert not list((tmp_path / "out é").iterdir())


def test_an_export_and_a_model_trained_on_a_few_rows_are_scored_on_all(tmp_path, pair_system):
    systems = [
        {"name": "exported", "archive": str(ROOT / "fixtures/exported_v1")},
        pair_system(overrides={"dataset_reader.max_instances": 4}),
    ]
    assert main(command(tmp_path, systems)) == 0
    assert len(predictions(tmp_path)) == 3 * 16
    assert len(list(Results(tmp_path / "out é").scores("exported", "dev").predictions())) == 3 * 16


def test_two_sweeps_cannot_share_a_folder(tmp_path, pair_system, capsys):
    arguments = command(tmp_path, [pair_system()])
    with FileLock(tmp_path / "out é/.lock"):
        assert main(arguments) == 1
    assert "another `cer sweep`" in capsys.readouterr().err


@pytest.mark.parametrize("executor", ["local", "ray"])
def test_cer_devices_chooses_among_the_visible_gpus(monkeypatch, executor):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    variables = {"CUDA_VISIBLE_DEVICES": "4,5,6", "CER_DEVICES": "0,2"}
    resources = with_gpus(Resources(executor, environment=variables), None)
    assert resources.gpu and resources.local_gpus == ["4", "6"]
    with pytest.raises(UserError, match="unset CER_DEVICES"):
        with_gpus(Resources("ray", ray_address="127.0.0.1:1", environment=variables), None)
    with pytest.raises(UserError, match="has no GPU"):
        with_gpus(Resources(executor, environment={"CER_DEVICES": "-1"}), True)


def test_results_and_reports_name_no_local_folder(swept, tmp_path):
    root = swept[3].root
    assert main(["report", str(root), "-o", str(tmp_path / "r.html")]) == 0
    records = [root / "sweep.json", *root.glob("runs/*/*/*.json"), *root.glob("runs/*/*/evaluations/*.json")]
    for file in [*records, *tmp_path.glob("r.*")]:
        assert bytes(ROOT) not in file.read_bytes() and bytes(swept[0].parent) not in file.read_bytes(), file


def test_another_grid_leaves_the_earlier_results_readable(tmp_path, pair_system):
    shutil.copytree(ROOT / "fixtures/sweep_v1", tmp_path / "out é")
    main(command(tmp_path, [pair_system(requires=[None])]))
    assert Results(tmp_path / "out é/sweep-1.json").scores("not", "dev").values("accuracy")
    assert Results(tmp_path / "out é").runs_of("mul")


def test_somebody_elses_sweep_json_is_kept(tmp_path, pair_system, save):
    theirs = save('{"method": "bayes"}', "out é/sweep.json")
    assert main(command(tmp_path, [pair_system()])) == 1
    assert theirs.read_bytes() == b'{"method": "bayes"}'


def test_slurm_runs_a_stage_after_the_run_that_it_starts_from(tmp_path, swept, pair_system, slurm):
    stage = {"config": str(CONFIGS / "arct_transformer.jsonnet"), "evaluations": ARCT, "train": False}
    systems = [pair_system(), {"name": "zero-shot", "init": "mul", "overrides": KEEP_HEAD, **stage}]
    assert main(command(tmp_path, systems, "--executor", "slurm")) == 0
    assert [job.get("dependency") for job in slurm.jobs()] == [None, "afterany:1"]
    assert predictions(tmp_path) == list(swept[3].scores("mul", "dev").items[1]())
    assert Results(tmp_path / "out é").scores("zero-shot", "dev").records


@on_linux
def test_a_sweep_whose_writes_failed_completes_on_the_rerun(swept, tmp_path, pair_system, capsys):
    import resource

    multiprocessing.forkserver.ensure_running()
    server = multiprocessing.forkserver._forkserver._forkserver_pid
    arguments = command(tmp_path, [pair_system()])
    before = resource.prlimit(server, resource.RLIMIT_FSIZE)
    resource.prlimit(server, resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        assert main(arguments) == 1
    finally:
        resource.prlimit(server, resource.RLIMIT_FSIZE, before)
    assert "File too large" in capsys.readouterr().out
    assert main(arguments) == 0
    assert predictions(tmp_path) == list(swept[3].scores("mul", "dev").items[1]())
    assert not list(tmp_path.rglob("failure.json"))


@on_linux
def test_a_killed_sweep_resumes_and_matches_an_uninterrupted_one(tmp_path, pair_system):
    systems = [pair_system(epochs=15)]
    arguments = command(tmp_path / "killed", systems)
    process = subprocess.Popen([sys.executable, "-m", "cer_plugin.cli", *arguments])
    try:
        while process.poll() is None and not list(tmp_path.glob("killed/**/metrics_epoch_1.json")):
            time.sleep(0.02)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
    run = next(tmp_path.glob("killed/out é/runs/mul/*"))
    with FileLock(run / ".lock", timeout=60):  # The worker holds it for as long as it lives.
        assert not (run / "run.json").exists()
    first_epoch = run / "training/metrics_epoch_0.json"
    before = first_epoch.stat().st_mtime_ns
    assert main(arguments) == 0
    assert first_epoch.stat().st_mtime_ns == before
    assert main(command(tmp_path / "whole", systems)) == 0
    assert predictions(tmp_path / "killed") == predictions(tmp_path / "whole")


def test_a_private_ray_cluster_gives_the_same_predictions(tmp_path, swept, pair_system):
    arguments = command(tmp_path, [pair_system()], "--executor", "ray", seeds=[1, 2])
    with tempfile.TemporaryDirectory() as scratch:  # pytest's folders are too long for Ray's sockets.
        variables = {**os.environ, "RAY_TMPDIR": scratch}
        cer = [sys.executable, "-m", "cer_plugin.cli"]
        finished = subprocess.run([*cer, *arguments], capture_output=True, text=True, env=variables)
        logs = {file.name for file in Path(scratch).glob("ray/session_2*/logs/*")}
    assert finished.returncode == 0, finished.stderr
    assert "raylet.out" in logs and "dashboard.log" not in logs, "the API server contacts metadata addresses"
    assert predictions(tmp_path) == predictions(swept[0])
