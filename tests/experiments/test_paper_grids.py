"""The bundled grids of the CER paper, on tiny backbones and in this process."""

from pathlib import Path

import pytest

from cer_plugin.cli import main
from cer_plugin.experiments.sweep import worker
from cer_plugin.experiments.sweep.job import Job
from cer_plugin.experiments.sweep.planning import load_grid, make_plan
from cer_plugin.experiments.sweep.records import PLAN

GRIDS = Path(__file__).parents[2] / "training_config" / "experiments"


@pytest.fixture(autouse=True)
def tiny_world(monkeypatch, tiny_bert, data_folder):
    monkeypatch.setenv("CER_BACKBONE", str(tiny_bert))
    monkeypatch.setenv("CER_DATA", str(data_folder))


@pytest.mark.parametrize(
    ("grid", "systems", "pictures"), [("table6", 36, 3), ("table7", 56, 0), ("anli", 4, 0)]
)
def test_every_cell_of_the_paper_profile_builds_and_is_reported(tmp_path, grid, systems, pictures):
    plan = make_plan(GRIDS / f"{grid}.jsonnet", "paper", tmp_path)
    plan.write(tmp_path / PLAN)
    runs = [run for run in plan.runs if run.seed == 1]
    assert len(runs) == systems
    for run in runs:
        job = Job(run, [], tmp_path, Path.cwd(), threads=1, use_gpu=False, build_only=True)
        job.folder.mkdir(parents=True)
        assert run.obstacle is None
        worker._make_archive(job)
        assert worker._evaluate(job) == []
    assert main(["report", str(tmp_path), "-o", str(tmp_path / "report.html")]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/svg') == pictures
    assert "n=1 of 3" in page and "data absent" not in page


@pytest.mark.parametrize("profile", ["cpu", "paper"])
@pytest.mark.parametrize(
    "grid", [grid.stem for grid in sorted(GRIDS.glob("*.jsonnet")) if grid.stem != "paper"]
)
def test_a_grid_plans_and_marks_what_has_no_data(tmp_path, monkeypatch, grid, profile):
    monkeypatch.setenv("CER_DATA", str(tmp_path))
    runs = make_plan(GRIDS / f"{grid}.jsonnet", profile, tmp_path / "out").runs
    assert {run.obstacle and run.obstacle.status for run in runs if not run.archive} == {"absent"}


def test_the_paper_grid_holds_both_tables():
    paper, *parts = (load_grid(GRIDS / f"{name}.jsonnet", "paper") for name in ("paper", "table6", "table7"))
    for part in parts:
        for system in part.systems:
            assert paper.system(system.name) == system and paper.seeds_of(system) == part.seeds_of(system)
            assert paper.evaluations_of(system) == part.evaluations_of(system)
    assert paper.tables == parts[0].tables + parts[1].tables
