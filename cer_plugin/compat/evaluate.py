"""Fixes to `allennlp evaluate`."""

import argparse
import json
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from cer_plugin.compat.devices import prefer_gpu
from cer_plugin.compat.wrapping import around
from cer_plugin.files.outputs import replacing


def default_to_gpu(evaluate: ModuleType) -> None:
    @around(evaluate.Evaluate, "add_subparser")
    def add_subparser(original: Callable[..., Any], self: Any, parser: Any) -> argparse.ArgumentParser:
        subparser = original(self, parser)
        prefer_gpu(subparser)
        return subparser


def accept_batch_size_and_commas(evaluate: ModuleType) -> None:
    """Also prints the metrics, which AllenNLP shows only when they go to a file too."""
    loaders = evaluate.DataLoader

    def loader_from_params(*, params: Any, **extras: Any) -> Any:
        if "batch_size" in params:
            params.pop("batch_sampler", None)
        return loaders.from_params(params=params, **extras)

    vars(evaluate)["DataLoader"] = SimpleNamespace(from_params=loader_from_params)

    @around(evaluate, "evaluate_from_args")
    def evaluate_from_args(original: Callable[..., Any], arguments: argparse.Namespace) -> Any:
        if _is_file(arguments.input_file):
            # One file, whatever its name holds. A JSON string is not split on commas.
            arguments.input_file = json.dumps(arguments.input_file)
            for option in ("output_file", "predictions_output_file"):
                if getattr(arguments, option) is not None:
                    setattr(arguments, option, _OnePath(getattr(arguments, option)))
        metrics = original(arguments)
        print(json.dumps(metrics, indent=2))
        return metrics


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # A list of paths can be too long to be a path.
        return False


class _OnePath(str):
    def split(self, *_: Any, **__: Any) -> list[str]:
        return [str(self)]


def report_whole_results(evaluator: ModuleType) -> None:
    """The predictions appear only when complete, and the loss does not depend on the batch size."""

    @around(evaluator.SimpleEvaluator, "__call__")
    def evaluate(
        original: Callable[..., Any],
        self: Any,
        model: Any,
        data_loader: Any,
        batch_weight_key: str | None = None,
        metrics_output_file: str | None = None,
        predictions_output_file: str | None = None,
    ) -> Any:
        weight_key = batch_weight_key or getattr(model, "batch_weight_key", None)
        with replacing(predictions_output_file) if predictions_output_file else nullcontext() as scratch:
            return original(self, model, data_loader, weight_key, metrics_output_file, scratch)


def write_metrics_atomically(util: ModuleType) -> None:
    @around(util, "dump_metrics")
    def dump_metrics(original: Callable[..., Any], file_path: str | None, *args: Any, **kwargs: Any) -> None:
        with replacing(file_path) if file_path else nullcontext() as scratch:
            original(scratch, *args, **kwargs)
