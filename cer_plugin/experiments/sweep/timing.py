"""Times a system's training step on its real data, in a worker, and keeps nothing."""

import copy
import logging
import math
import os
import random
import time
from collections.abc import Iterable, Mapping
from contextlib import redirect_stderr
from io import StringIO
from itertools import cycle, islice
from statistics import fmean
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.plugins import import_plugins
from allennlp.data import Batch, DatasetReader, Instance, Vocabulary
from allennlp.data.samplers import BatchSampler
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from more_itertools import chunked, ilen

import cer_plugin.plugin  # noqa: F401
from cer_plugin.errors import describe
from cer_plugin.experiments.sweep.cost import Cost, CostTask
from cer_plugin.experiments.sweep.evaluation import batch_size_of
from cer_plugin.experiments.sweep.provenance import digest
from cer_plugin.experiments.sweep.records import PlannedRun
from cer_plugin.nn.memory import reuse_all_memory

Config = dict[str, Any]

_MOST_STEPS = 10
_ENOUGH_SECONDS = 2
_ROWS_FOR_A_VOCABULARY = 5000
_DEFAULT_EPOCHS = 20


def time_systems(task: CostTask) -> dict[str, Cost | str]:
    """It takes over the process: its directory and logging."""
    os.chdir(task.working_directory)
    logging.disable(logging.WARNING)
    import_plugins()
    reuse_all_memory()
    timer = _Timer(torch.device("cuda" if task.use_gpu else "cpu"))
    costs: dict[str, Cost | str] = {run.system: "it trains nothing" for run in task.runs}
    # In the order of their data, of which one set at a time is held.
    for run in sorted((run for run in task.runs if run.config), key=lambda run: _data_key(run.config or {})):
        try:
            with redirect_stderr(StringIO()):
                costs[run.system] = timer.cost(run, _model_section(run, task.by_folder))
        except Exception as error:  # The run itself will fail, and say more.
            costs[run.system] = describe(error) or repr(error)
    return costs


def _data_key(config: Config) -> str:
    return digest([config["dataset_reader"], config["train_data_path"]])


def _model_section(run: PlannedRun, by_folder: Mapping[str, PlannedRun]) -> Config:
    """The archive of an earlier stage is not there yet, so a model of its shape stands in."""
    model = dict((run.config or {})["model"])
    if run.init is None:
        return model
    source = by_folder[run.init]
    if source.config is None:
        return model | {"init_archive": source.archive}
    start = _model_section(source, by_folder)
    del model["init_archive"]
    taken = [key for key in ("backbone", "encoder", "init_archive") if start.get(key)]
    return model | {key: start[key] for key in taken if key != "encoder" or not model.get(key)}


class _Timer:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._held: dict[str, list[Instance]] = {}
        self._counts: dict[str, int] = {}
        self._times: dict[str, tuple[float, float]] = {}

    def cost(self, run: PlannedRun, model: Config) -> Cost:
        config = run.config or {}
        loader, trainer, rows = config["data_loader"], config["trainer"], self._training_rows(config)
        size = min(batch_size_of(loader), len(rows))
        key = digest([model, _data_key(config), loader, trainer.get("precision")])
        if key not in self._times:
            self._times[key] = self._time(config, model, rows)
        forward, step = self._times[key]
        epochs = 0 if trainer.get("type") == "no_op" else trainer.get("num_epochs", _DEFAULT_EPOCHS)
        steps = epochs * (loader.get("batches_per_epoch") or math.ceil(len(rows) / size))
        reader = config.get("validation_dataset_reader", config["dataset_reader"])
        scored = epochs * self._count(reader, config.get("validation_data_path"))
        if "validation_dataset_reader" not in config:
            reader = reader | {"max_instances": None}
        scored += sum(self._count(reader, one.data) for one in run.evaluations.values() if not one.obstacle)
        return Cost(steps, step, scored * forward / size)

    def _training_rows(self, config: Config) -> list[Instance]:
        if (key := _data_key(config)) not in self._held:
            self._held.clear()
            self._held[key] = list(_read(config["dataset_reader"], config["train_data_path"]))
        return self._held[key]

    def _count(self, reader: Config, data: Any) -> int:
        if (key := digest([reader, data])) not in self._counts:
            self._counts[key] = ilen(_read(reader, data)) if data else 0
        return self._counts[key]

    def _time(self, config: Config, section: Config, rows: list[Instance]) -> tuple[float, float]:
        """The mean seconds of a forward pass, and of a whole step."""
        has_words = config.get("vocabulary", {}).get("type") != "empty"
        vocabulary = (
            Vocabulary.from_instances(rows[:_ROWS_FOR_A_VOCABULARY]) if has_words else Vocabulary.empty()
        )
        model = Model.from_params(_params(section), vocab=vocabulary).to(self._device).train()
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, lr=0, fused=True) if weights else None
        is_mixed = config["trainer"].get("precision") == "bf16"
        times: list[tuple[float, float]] = []
        for places in islice(cycle(_batches(config["data_loader"], rows)), 1 + _MOST_STEPS):
            started = self._now()
            batch = Batch([Instance(rows[place].fields) for place in places])  # Not yet indexed.
            batch.index_instances(vocabulary)
            with torch.autocast(self._device.type, torch.bfloat16, enabled=is_mixed):
                loss = model(**move_to_device(batch.as_tensor_dict(), self._device))["loss"]
            forward = self._now() - started
            if optimiser and loss.requires_grad:
                loss.backward()
                torch.nn.utils.clip_grad_norm_(weights, 1)
                optimiser.step()
                optimiser.zero_grad()
            times.append((forward, self._now() - started))
            if len(times) > 2 and sum(step for _, step in times[1:]) > _ENOUGH_SECONDS:
                break
        forwards, steps = zip(*times[1:], strict=True)  # The first step allocates the memory.
        return fmean(forwards), fmean(steps)

    def _now(self) -> float:
        if self._device.type == "cuda":
            torch.cuda.synchronize()
        elif torch.get_num_threads() == 1:
            return time.process_time()  # Other work on the machine then does not count.
        return time.perf_counter()


def _batches(loader: Config, rows: list[Instance]) -> Iterable[list[int]]:
    if sampler := loader.get("batch_sampler"):
        return BatchSampler.from_params(_params(sampler)).get_batch_indices(rows)
    return chunked(random.Random(0).sample(range(len(rows)), len(rows)), batch_size_of(loader))


def _read(reader: Config, data: Any) -> Iterable[Instance]:
    return DatasetReader.from_params(_params(reader)).read(data)


def _params(section: Config) -> Params:
    return Params(copy.deepcopy(section))
