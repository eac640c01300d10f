"""Peak memory of `allennlp train` on a very large file, and of scoring a file as it grows.

    python benchmarks/training_memory.py

The backbone is a tiny one from scratch, so that the figures show what the rows cost. The rows are the
bundled sample's, made distinct by numbers, and the file is sorted by label to show the shuffle.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cer_plugin.records import CAUSE, EFFECT, NO_RELATION

BENCHMARKS = Path(__file__).resolve().parent
CONFIGS = BENCHMARKS.parent / "training_config"
SAMPLE = CONFIGS / "sample" / "pairs"


def write_rows(path: Path, count: int) -> Path:
    sample = [json.loads(line) for line in (SAMPLE / "train.jsonl").read_text(encoding="utf-8").splitlines()]
    with path.open("w", encoding="utf-8") as file:
        for number, row in zip(range(count), itertools.cycle(sample)):
            copy = number // len(sample)
            third = 3 * number // count
            cells = {
                "id": number,
                "sentence1": f"On day {copy} of that year, {row['sentence1']}",
                "sentence2": f"On day {copy} of that year, {row['sentence2']}",
                "label": (CAUSE, EFFECT, NO_RELATION)[third],
                "reversed": third == 1,
                "document": f"book.txt:{number // 3}",
            }
            file.write(json.dumps(cells) + "\n")
    return path


def peak_gigabytes(*arguments: object) -> float:
    command = [sys.executable, "-m", *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=BENCHMARKS)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(output.read()[-2000:].decode(errors="replace"))
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure_training(folder: Path, rows: int, steps: int) -> Path:
    settings = {
        "train_data_path": str(write_rows(folder / "train.jsonl", rows)),
        "validation_data_path": str(SAMPLE / "dev.jsonl"),
        "datasets_for_vocab_creation": ["validation"],
        "model.backbone": {"type": "scratch", "layers": 2, "width": 16},
        "model.encoder.layers": 1,
        "data_loader": {"batch_size": 64, "shuffle": True, "batches_per_epoch": steps},
        "trainer.num_epochs": 1,
        "trainer.callbacks": [{"type": "note_rows"}],
    }
    run = folder / "run"
    options = ["-s", run, "-o", json.dumps(settings), "--include-package", "note_rows"]
    peak = peak_gigabytes("allennlp", "train", CONFIGS / "transformer_mul.jsonnet", *options)
    print(f"train, {rows:,} rows, {steps} steps: {peak:.2f} GB")
    drawn = [int(number) for number in (run / "rows.txt").read_text(encoding="utf-8").split()]
    tenths = [sum(10 * number // rows == tenth for number in drawn) / len(drawn) for tenth in range(10)]
    print(
        f"  each tenth of the file gave {min(tenths):.1%} to {max(tenths):.1%} of {len(drawn):,} rows drawn"
    )
    return run / "model.tar.gz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=2_400_000)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--predict-rows", type=int, default=10_000, help="and then ten times as many")
    parser.add_argument("--model", help="a ready model for `cer score`, in place of the tiny one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = measure_training(folder, arguments.rows, arguments.steps)
        for rows in (arguments.predict_rows, 10 * arguments.predict_rows):
            inputs = write_rows(folder / "inputs.jsonl", rows)
            output, model = folder / "out.jsonl", arguments.model or archive
            peak = peak_gigabytes("allennlp", "predict", archive, inputs, "--silent", "--output-file", output)
            print(f"allennlp predict, {rows:,} rows: {peak:.2f} GB")
            peak = peak_gigabytes(
                "cer_plugin.cli", "score", "--input", inputs, "-o", output, "--model", model
            )
            print(f"cer score, {rows:,} rows: {peak:.2f} GB")


if __name__ == "__main__":
    main()
