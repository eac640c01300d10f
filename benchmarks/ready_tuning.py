"""What tuning `base` on 200 pairs of a new domain gains there, and what it costs on the panel.

python -m benchmarks.ready_tuning data/copes/COPES.json PANEL
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.panel import Rows, means, measure, read_panel
from benchmarks.ready_accuracy import scoring, stored_reader
from cer_plugin.nn.connective.head import ConnectiveHead
from cer_plugin.scoring.loading import load_network
from cer_plugin.scoring.ready.loading import load_connective

CONFIG = Path(__file__).parents[1] / "training_config" / "connective.jsonnet"
TRAINING_PAIRS, VALIDATION_PAIRS = 170, 30


def story_pairs(file: Path) -> tuple[Rows, Rows]:
    """200 pairs, and those of all the stories that gave none of them."""
    stories = list(map(json.loads, file.read_bytes().splitlines()))
    random.Random(0).shuffle(stories)
    given: Rows = []
    rest: Rows = []
    for story in stories:
        part = given if len(given) < TRAINING_PAIRS + VALIDATION_PAIRS else rest
        lines = story["story"]
        part += [{"cause": lines[place], "effect": lines[story["res_idx"]]} for place in story["cause_idx"]]
    random.Random(0).shuffle(rest)  # Neighbouring rows are used as unrelated pairs.
    return given[: TRAINING_PAIRS + VALIDATION_PAIRS], rest


def tuned_head(rows: Rows, folder: Path) -> ConnectiveHead:
    paths = {}
    for key, part in (
        ("train_data_path", rows[:TRAINING_PAIRS]),
        ("validation_data_path", rows[TRAINING_PAIRS:]),
    ):
        paths[key] = str(folder / f"{key}.jsonl")
        pairs = (
            {"sentence1": row["cause"], "sentence2": row["effect"], "label": "isCauseOf"} for row in part
        )
        Path(paths[key]).write_text("\n".join(map(json.dumps, pairs)), encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "allennlp",
        "train",
        CONFIG,
        "-s",
        folder / "run",
        "-o",
        json.dumps(paths),
    ]
    subprocess.run(command, env=os.environ | {"CER_INIT": "base"}, stdout=subprocess.DEVNULL, check=True)
    return load_network(folder / "run" / "model.tar.gz").head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("stories", type=Path, help="COPES.json")
    parser.add_argument("panel", type=Path)
    parser.add_argument("--evidence", type=Path, default=Path("runs/evidence"))
    arguments = parser.parse_args()
    given, rest = story_pairs(arguments.stories)
    with tempfile.TemporaryDirectory() as folder:
        tuned = tuned_head(given, Path(folder))
    network = load_connective("base").eval()
    read, panel = stored_reader(network, arguments.evidence), read_panel(arguments.panel)
    table = [
        {"Scored on": place, "Model": name} | means([measure(scoring(head, read), rows) for rows in domains])
        for place, domains in ((f"{len(rest)} pairs of other stories", [rest]), ("The panel", panel.values()))
        for name, head in (("base", network.head), ("tuned", tuned))
    ]
    print(tabulate(table, "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
