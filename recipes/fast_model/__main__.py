"""Rebuilds the ready model `fast`: python -m recipes.fast_model --data data --text wikipedia books"""

import argparse
from pathlib import Path

from cer_plugin import cli
from cer_plugin.files.outputs import replacing
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.loading import load_network
from cer_plugin.scoring.ready.changes import save_changes
from cer_plugin.scoring.ready.loading import FOLDER, load_student_backbone
from recipes.fast_model.pairs import write_pairs
from recipes.fast_model.training import ask_teacher, train_student

# The layers learn their corpora's habits, and the cosine carries over better to other text.
_SIMILARITY_AFTER_TRAINING = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, default=Path("data"), help="where `cer fetch` put the corpora")
    add("--text", type=Path, nargs="+", required=True, help="a folder for each kind of text")
    add("--teacher-pairs", type=int, default=9000, help="how many pairs `base` is asked about")
    add("--work", type=Path, default=Path("runs/fast"), help="a stopped run goes on from here")
    arguments = parser.parse_args()
    work = arguments.work
    reuse_batch_memory()
    if not (work / "dev.jsonl").exists():
        if status := cli.main(["mine", *map(str, arguments.text), "-o", str(work / "mined")]):
            raise SystemExit(status)
        write_pairs(arguments.data, arguments.text, work / "mined", arguments.teacher_pairs, work)
    ask_teacher(work)
    network = load_network(
        train_student(work, "student", [work / "labelled.jsonl", work / "unlabelled.jsonl"])
    )
    assert isinstance(network, ClassifierNetwork)
    network.structure[1]["similarity"] = _SIMILARITY_AFTER_TRAINING
    with replacing(FOLDER / "fast.safetensors") as scratch:
        save_changes(network, load_student_backbone("fast"), scratch)
        scratch.chmod(0o644)


if __name__ == "__main__":
    main()
