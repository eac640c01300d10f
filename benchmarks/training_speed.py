"""Training pairs per second: `bert_mul` beside a cross-encoder built from stock AllenNLP parts.

Both see 96 pairs a step: originals, reversals and negatives at 1:1:1.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from allennlp.commands.train import train_model_from_file
from allennlp.training import TrainerCallback
from workload import BACKBONES, machine, print_table

from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.nn.kernels import PREFER_ONEDNN
from cer_plugin.records import LABELS
from cer_plugin.sampling.expansion import Augmentation, expand_batch

ROWS, WARM_UP_STEPS = 2000, 2
SNLI_LABELS = dict(zip(LABELS, ["entailment", "contradiction", "neutral"], strict=True))
OUR_CONFIG = Path(__file__).parents[1] / "training_config" / "bert_mul.jsonnet"


@TrainerCallback.register("stopwatch")
class Stopwatch(TrainerCallback):
    """Times whole steps, loading and tokenising included, then prints the rate and ends the process."""

    def __init__(self, serialization_dir: str, steps: int) -> None:
        super().__init__(serialization_dir)
        self._steps, self._start, self._pairs = steps, 0.0, 0.0
        self._mean_tokens = 0.0

    def on_batch(self, trainer: Any, inputs: list, outputs: list, *args: Any, **kwargs: Any) -> None:
        step = args[2]
        if step == WARM_UP_STEPS:
            if "tokens" in inputs[0]:
                instances = trainer.data_loader.iter_instances()
                self._mean_tokens = statistics.mean(len(instance["tokens"]) for instance in instances)
            self._start = time.perf_counter()
        elif step > WARM_UP_STEPS and self._mean_tokens:
            # Bucketed batches are all short or all long, so count them in pairs of average length.
            self._pairs += int(inputs[0]["tokens"]["tokens"]["mask"].sum()) / self._mean_tokens
        elif step > WARM_UP_STEPS:
            self._pairs += int(outputs[0]["loss_weight"])
        if step == WARM_UP_STEPS + self._steps:
            print(self._pairs / (time.perf_counter() - self._start))
            sys.exit()


def write_augmented(source: str, target: Path) -> None:
    rows = [instance["pairs"] for instance in PairReader(max_instances=ROWS).read(source)]
    pairs = expand_batch(rows, Augmentation()).targets
    lines = (
        {"sentence1": pair.sentence1, "sentence2": pair.sentence2, "gold_label": SNLI_LABELS[pair.label]}
        for pair in pairs
    )
    target.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")


def stock_config(backbone: str, data: Path) -> dict[str, Any]:
    """As allennlp-models' own configs for SNLI."""
    transformer = {"type": "pretrained_transformer", "model_name": backbone}
    return {
        "dataset_reader": {
            "type": "snli",
            "tokenizer": {**transformer, "add_special_tokens": False},
            "token_indexers": {"tokens": transformer},
        },
        "train_data_path": str(data),
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"tokens": transformer}},
            "seq2vec_encoder": {"type": "bert_pooler", "pretrained_model": backbone},
        },
        "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": 96}},
        "trainer": {
            "optimizer": {"type": "huggingface_adamw", "lr": 2e-5},
            "grad_norm": 1.0,
            "run_confidence_checks": False,
        },
    }


def rate(config: Path, overrides: dict[str, Any], **variables: str) -> float:
    command = [sys.executable, __file__, "--train", str(config), json.dumps(overrides)]
    return float(subprocess.check_output(command, env={**os.environ, **variables}).splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="e-CARE's train.jsonl")
    parser.add_argument("--backbone", choices=BACKBONES, action="append")
    parser.add_argument("--steps", type=int, default=8)
    arguments = parser.parse_args()
    timed = {"trainer.callbacks": [{"type": "stopwatch", "steps": arguments.steps}]}
    on_ecare = {
        **timed,
        "train_data_path": arguments.pairs,
        "validation_data_path": None,
        "dataset_reader.max_instances": ROWS,
        "data_loader.batch_size": 32,
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        data, config = Path(folder, "pairs.jsonl"), Path(folder, "stock.json")
        write_augmented(arguments.pairs, data)
        for name in arguments.backbone or BACKBONES:
            backbone = BACKBONES[name]
            config.write_text(json.dumps(stock_config(backbone, data)), encoding="utf-8")
            slow = rate(config, timed)
            fast = rate(OUR_CONFIG, on_ecare, CER_BACKBONE=backbone)
            stock = fast
            if PREFER_ONEDNN:
                stock = rate(OUR_CONFIG, on_ecare, CER_BACKBONE=backbone, CER_STOCK_MATMUL="1")
            rows.append([name, f"{fast:.1f}", f"{slow:.1f}", f"{fast / slow:.1f}", f"{stock / slow:.1f}"])
    print(f"\n{machine()}\n")
    print_table(["Backbone", "Ours", "Stock AllenNLP", "Ratio", "Ratio with stock matmul"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        with tempfile.TemporaryDirectory() as run:
            train_model_from_file(sys.argv[2], run, overrides=sys.argv[3], file_friendly_logging=True)
    else:
        main()
