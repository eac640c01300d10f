"""Fixes to `allennlp evaluate`."""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from cer_plugin.compat.devices import prefer_gpu
from cer_plugin.compat.inputs import files_read
from cer_plugin.compat.wrapping import around
from cer_plugin.errors import InputError, UserError
from cer_plugin.files.output_kinds import METRICS, PREDICTIONS, OutputKind
from cer_plugin.files.outputs import refuse_overwriting, replacing
from cer_plugin.formats.sample import warn_if_trained_on_sample

_AUTO_SUFFIXES = {"METRICS": ".outputs", "PREDS": ".preds"}


def default_to_gpu(evaluate: ModuleType) -> None:
    @around(evaluate.Evaluate, "add_subparser")
    def add_subparser(original: Callable[..., Any], self: Any, parser: Any) -> argparse.ArgumentParser:
        subparser = original(self, parser)
        prefer_gpu(subparser)
        return subparser


def accept_batch_size(evaluate: ModuleType) -> None:
    loaders = evaluate.DataLoader

    def loader_from_params(*, params: Any, **extras: Any) -> Any:
        if "batch_size" in params:
            params.pop("batch_sampler", None)
        return loaders.from_params(params=params, **extras)

    vars(evaluate)["DataLoader"] = SimpleNamespace(from_params=loader_from_params)


def score_every_row(evaluate: ModuleType) -> None:
    """An archive keeps the `max_instances` of a trial run, which would cut every file that it scores."""

    @around(evaluate, "load_archive")
    def load_archive(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        archive = original(*args, **kwargs)
        if "max_instances" not in str(kwargs.get("overrides")):
            archive.validation_dataset_reader.max_instances = None
        warn_if_trained_on_sample(getattr(archive.model, "trained_on_sample", False))
        return archive


def keep_results_apart(evaluate: ModuleType) -> None:
    """No result lands on an input or on another result. AllenNLP would print the metrics only to a file."""

    @around(evaluate, "evaluate_from_args")
    def evaluate_from_args(original: Callable[..., Any], arguments: argparse.Namespace) -> Any:
        sources = _data_paths(arguments.input_file)
        metrics_files = _outputs(arguments.output_file, sources, arguments.auto_names, "METRICS")
        prediction_files = _outputs(arguments.predictions_output_file, sources, arguments.auto_names, "PREDS")
        outputs = [(file, METRICS) for file in metrics_files] + [
            (file, PREDICTIONS) for file in prediction_files
        ]
        _check_outputs([(file, kind) for file, kind in outputs if file], files_read(arguments, sources))
        metrics: dict[str, Any] = {}
        for prefix, source, metrics_file, prediction_file in zip(
            _prefixes(sources), sources, metrics_files, prediction_files, strict=True
        ):
            one_file = {
                "input_file": json.dumps(source),  # A JSON string is not split on commas.
                "output_file": metrics_file,
                "predictions_output_file": prediction_file,
                "auto_names": "NONE",
            }
            results = original(argparse.Namespace(**vars(arguments) | one_file))
            metrics |= {prefix + name: value for name, value in results.items()}
        print(json.dumps(metrics, indent=2))
        return metrics


def _data_paths(text: str) -> list[Any]:
    if os.path.exists(text):  # noqa: PTH110  # Path.exists raises if a list is too long to be a path.
        return [text]
    try:
        return json.loads(f"[{text}]") or [text]
    except ValueError:
        return text.split(",")


def _outputs(text: str | None, sources: list[Any], auto_names: str, kind: str) -> Sequence[str | None]:
    """A path, or None, for each source."""
    if text is None:
        return [None] * len(sources)
    if auto_names not in (kind, "ALL"):
        names = text.split(",") if len(sources) > 1 else [text]
    elif all(isinstance(source, str) for source in sources):
        names = [str(Path(source).with_suffix(_AUTO_SUFFIXES[kind])) for source in sources]
    else:
        raise UserError("--auto-names needs plain file names as its inputs")
    if len(names) != len(sources):
        raise UserError(
            f"{len(sources)} inputs need {len(sources)} outputs with commas between, not '{text}'"
        )
    return list(map(_OnePath, names))


def _check_outputs(outputs: list[tuple[str, OutputKind]], inputs: list[Path]) -> None:
    taken = set()
    for output, kind in outputs:
        refuse_overwriting(output, inputs)
        kind.refuse_other_file(output)
        place = Path(output).resolve()
        if place.is_dir():
            raise InputError(output, None, "is a folder, but the output must be a file")
        if place in taken and (place.is_file() or not place.exists()):
            raise InputError(output, None, "would get two results; give each a file of its own")
        taken.add(place)


def _prefixes(sources: list[Any]) -> list[str]:
    """What tells each file's metrics apart: its stem, or else its whole path."""
    paths = [source if isinstance(source, str) else str(number) for number, source in enumerate(sources)]
    stems = [Path(path).stem for path in paths]
    names = [stem if stems.count(stem) == 1 else path for stem, path in zip(stems, paths, strict=True)]
    return [f"{name}_" for name in names] if len(names) > 1 else [""]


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
