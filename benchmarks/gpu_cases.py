"""The models that gpu_check.py tries, and how AllenNLP's own commands are run on them."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from allennlp.commands import main as allennlp_main
from allennlp.models import Model
from tiny_backbones import SAMPLE, save_backbone
from torch.nn.modules.module import register_module_forward_pre_hook

import cer_plugin.plugin  # noqa: F401
from cer_plugin.models.ensembles.packing import write_ensemble

CPU = torch.device("cpu")
CONFIGS = SAMPLE.parent
DATA = {
    "sentence_pair": CONFIGS.parent / "fixtures" / "pairs.jsonl",
    "anli": SAMPLE / "anli" / "dev.jsonl",
    "arct": SAMPLE / "arct" / "dev.tsv",
}
_A_FEW_STEPS = {
    "trainer.num_epochs": 1,
    "trainer.optimizer.lr": 1e-3,
    "data_loader.batch_size": 4,
    "data_loader.batches_per_epoch": 3,
    "validation_data_loader.batch_size": 8,
    "validation_data_loader.batches_per_epoch": 1,
}
_SMALL_ESIM = {
    "model.model.encoder.hidden_size": 8,
    "model.model.projection_feedforward.input_dim": 64,
    "model.model.inference_encoder.hidden_size": 8,
    "model.model.output_feedforward.input_dim": 64,
}


@dataclass(frozen=True)
class Case:
    model: str
    """The registered name."""
    config: str = ""
    task: str = "sentence_pair"
    backbone: str = "bert"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    members: tuple["Case", ...] = ()
    more_backbones: Mapping[str, str] = field(default_factory=dict)
    """By the config key that names each."""
    start: "Case | None" = None
    """The model that it is tuned from."""

    @property
    def name(self) -> str:
        return self.model if self.config in ("", self.model) else f"{self.model} ({self.config})"


MUTUAL = Case("pair_classifier", "bert_mul")
_WITNESSES = {"model.nli_model": "deberta", "model.similarity_model": "bert"}
CONNECTIVE = Case("connective", "connective", backbone="masked", more_backbones=_WITNESSES)
_SEGMENT = Case("pair_classifier", "bert")
_LSTM = Case("arct_lstm", "arct_lstm", "arct", overrides={"model.width": 16, "model.attention": "matrix"})
_CUE = Case("arct_cue", "arct_not_rule", "arct")
_SMALL_SCRATCH = {"model.backbone.layers": 3, "model.backbone.width": 40}
CASES = [
    CONNECTIVE,
    MUTUAL,
    _SEGMENT,
    Case("pair_classifier", "causal", backbone="mpnet"),
    Case("pair_classifier", "roberta_mul", backbone="modernbert"),
    Case("pair_classifier", "roberta", backbone="deberta_v3"),
    Case("pair_classifier", "transformer_full", overrides=_SMALL_SCRATCH),
    Case("student", "distil", overrides={"model.teacher": None, "model.calibrated": False}),
    Case("sentence_probe", "sentence_probe"),
    Case("entailment_baseline", "esim", overrides=_SMALL_ESIM),
    Case("pair_ensemble", members=(MUTUAL, _SEGMENT)),
    Case("anli", "anli_nli", "anli", "nli"),
    Case("anli_hugging_face", "anli_deberta", "anli", "deberta"),
    Case("anli_connective", "anli_connective", "anli", start=CONNECTIVE),
    Case("multiple_choice", "anli", "anli", overrides={"model.type": "multiple_choice"}),
    Case("arct_transformer", "arct_transformer", "arct", "nli"),
    _LSTM,
    _CUE,
    Case("choice_ensemble", task="arct", members=(_LSTM, _CUE)),
]


def models_without_a_case() -> list[str]:
    registered = Model._registry[Model].items()
    ours = {name for name, (kind, _) in registered if kind.__module__.startswith("cer_plugin.")}
    return sorted(ours - {case.model for case in CASES})


class CheckFailedError(Exception):
    pass


def require(condition: object, fault: str) -> None:
    if not condition:
        raise CheckFailedError(fault)


class Workshop:
    """Makes each backbone and archive once, in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def backbone(self, kind: str) -> Path:
        folder = self.folder / "backbones" / kind
        return folder if folder.exists() else save_backbone(kind, folder)

    def archive(self, case: Case, device: torch.device, precision: str = "fp32") -> Path:
        run = self.folder / f"{case.model}-{case.config}-{device.type}-{precision}"
        archive = run / "model.tar.gz"
        if archive.exists():
            return archive
        if case.members:
            run.mkdir(exist_ok=True)
            write_ensemble([self.archive(member, device, precision) for member in case.members], archive)
            return archive
        variables = {
            "CER_BACKBONE": str(self.backbone(case.backbone)),
            "CER_DEVICES": str(_number(device)),
            "CER_INIT": str(self.archive(case.start, CPU)) if case.start else "",
            "CER_PRECISION": precision,
            "CER_VECTORS": "random",
        }
        config = CONFIGS / f"{case.config}.jsonnet"
        backbones = {key: str(self.backbone(kind)) for key, kind in case.more_backbones.items()}
        overrides = json.dumps({**_A_FEW_STEPS, **case.overrides, **backbones})
        with mock.patch.dict(os.environ, variables):
            _allennlp(device, "train", config, "-s", run, "--force", "-o", overrides)
        require(np.isfinite(_read(run / "metrics.json")["training_loss"]), "the training loss is not finite")
        return archive

    def loss(self, case: Case, archive: Path, device: torch.device) -> float:
        output = self._run("evaluate", case, archive, device)
        return _read(output)["loss"]

    def predictions(self, case: Case, archive: Path, device: torch.device) -> np.ndarray:
        """(rows, classes)."""
        output = self._run("predict", case, archive, device, "--silent", *_predictor(case))
        rows = [json.loads(line)["probabilities"] for line in output.read_bytes().splitlines()]
        return np.array([list(row.values()) if isinstance(row, dict) else row for row in rows])

    def _run(self, command: str, case: Case, archive: Path, device: torch.device, *options: str) -> Path:
        output = self.folder / f"{command}.json"
        output.unlink(missing_ok=True)
        places = ["--output-file", output, "--cuda-device", _number(device)]
        _allennlp(device, command, archive, DATA[case.task], *places, *options)
        return output


def _predictor(case: Case) -> list[str]:
    return [] if case.members else ["--predictor", case.task]


def _number(device: torch.device) -> int:
    return -1 if device == CPU else device.index


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _allennlp(device: torch.device, *arguments: object) -> None:
    """In this process, because a new one would take seconds to start each time."""
    command = ["allennlp", *map(str, arguments)]
    with running_on(device), mock.patch.multiple(sys, argv=command, excepthook=sys.excepthook):
        try:
            allennlp_main()
        except SystemExit as stop:
            raise CheckFailedError(f"allennlp {arguments[0]} stopped: {stop}") from stop
        finally:
            logging.getLogger().handlers.clear()


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    """A model that quietly stayed on the CPU would agree with the CPU."""
    used: set[torch.device] = set()

    def note(module: torch.nn.Module, _: Any) -> None:
        used.update(weight.device for weight in module.parameters(recurse=False))

    with register_module_forward_pre_hook(note):
        yield
    require(used <= {device}, f"weights were on {', '.join(map(str, used))}, and not only on {device}")
