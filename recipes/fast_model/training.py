"""Asks the teacher, and trains a student with distil.jsonnet. Both go on from where they were stopped."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from more_itertools import chunked
from tqdm import tqdm

from cer_plugin.formats.pair_files import read_unlabelled_pairs
from cer_plugin.scoring.stored_answers import StoredAnswers

CONFIG = Path(__file__).parents[2] / "training_config" / "distil.jsonnet"
_TEACHER, _PRECISION = "base", "int8"
_PAIRS_PER_STEP = 256


def ask_teacher(work: Path) -> None:
    """Training would ask too, but a few pairs at a time, which is slower."""
    teacher = StoredAnswers(_TEACHER, _PRECISION)
    teacher.folder = work / "answers"
    pairs = [(pair.sentence1, pair.sentence2) for pair in read_unlabelled_pairs(work / "unlabelled.jsonl")]
    for some in chunked(tqdm(pairs, "Asking the teacher", unit="pair"), _PAIRS_PER_STEP):
        teacher(some)


def train_student(work: Path, name: str, files: Sequence[Path]) -> Path:
    """Gives the archive."""
    run = work / name
    settings = {
        "train_data_path": list(map(str, files)),
        "validation_data_path": str(work / "dev.jsonl"),
        "model.teacher": _TEACHER,
        "model.teacher_precision": _PRECISION,
        "model.ask_about_labelled": False,
    }
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CER_") or name == "CER_PRECISION"
    }
    variables = {"CER_DATA": str(work), "CER_CACHE": str(work / "answers")}
    if (run / "config.json").exists():
        options = [str(run / "config.json"), "--recover"]
    else:
        options = [str(CONFIG), "-o", json.dumps(settings)]
    if not (run / "model.tar.gz").exists():
        command = [sys.executable, "-m", "allennlp", "train", *options, "-s", str(run)]
        if status := subprocess.call(command, env=own | variables):
            raise SystemExit(status)
    return run / "model.tar.gz"
