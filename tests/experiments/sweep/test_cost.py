import json
import re
from pathlib import Path

from cer_plugin.cli import main
from cer_plugin.experiments.sweep.cost import Cost, cost_lines
from cer_plugin.experiments.sweep.records import PlannedRun

CONFIGS = Path(__file__).parents[3] / "training_config"


def test_the_total_counts_every_seed_and_names_what_it_leaves_out():
    runs = [PlannedRun(system=name, seed=1, folder="") for name in "aaab"]
    costs = {"a": Cost(steps=1000, step_seconds=7, scoring_seconds=200), "b": "no reason"}
    *rows, total = cost_lines(runs, costs, "one GPU", workers=4)
    assert rows[1].split() == ["a", "3", "1,000", "7.000", "6.00"] and "not estimated: no reason" in rows[2]
    assert "6.0 hours on one GPU, or 2.0 hours with 4 runs at once, without the 1 runs" in total


def test_the_paper_profile_prints_its_cost_first_and_an_estimate_writes_nothing(tmp_path, tiny_bert, capsys):
    two_steps = {"trainer.num_epochs": 1, "data_loader.batches_per_epoch": 2, "validation_data_path": None}
    systems = [
        {"name": "first", "config": str(CONFIGS / "bert_mul.jsonnet"), "overrides": two_steps},
        {"name": "second", "config": str(CONFIGS / "anli.jsonnet"), "init": "first"},
    ]
    grid, out = tmp_path / "grid.json", tmp_path / "out"
    grid.write_text(
        json.dumps({"systems": systems, "env": {"CER_BACKBONE": str(tiny_bert)}}), encoding="utf-8"
    )
    command = ["sweep", str(grid), "-o", str(out), "--no-gpu", "--profile", "paper"]
    assert main([*command, "--estimate"]) == 0 and not out.exists()
    # The sample's 24 stories make two batches, for three epochs.
    assert re.findall(r"^(\w+) +1 +(\d+) ", capsys.readouterr().out, re.M) == [
        ("first", "2"),
        ("second", "6"),
    ]
    assert main([*command, "--only", "first"]) == 0
    assert re.search(r"Expected cost: .*done: first", capsys.readouterr().out, re.S)
    assert main([*command, "--estimate"]) == 0
    assert re.findall(r"^(\w+) +1 ", capsys.readouterr().out, re.M) == ["second"]
