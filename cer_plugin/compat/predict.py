"""Fixes to `allennlp predict`."""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.devices import prefer_gpu, set_help
from cer_plugin.compat.inputs import files_read
from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError
from cer_plugin.files.output_kinds import PREDICTIONS, predictions_like
from cer_plugin.files.outputs import open_atomic, refuse_overwriting


def default_to_gpu_and_batches(predict: ModuleType) -> None:
    @around(predict.Predict, "add_subparser")
    def add_subparser(original: Callable[..., Any], self: Any, parser: Any) -> argparse.ArgumentParser:
        subparser = original(self, parser)
        prefer_gpu(subparser)
        subparser.set_defaults(batch_size=None)
        set_help(subparser, "batch_size", "rows in a batch (default: the predictor's choice; 1 for stdin)")
        subparser.add_argument(
            "--truncate", action="store_true", help="cut a text that is too long for the model, and score it"
        )
        return subparser


def read_and_write_safely(predict: ModuleType) -> None:
    """A predictor with `read_inputs` reads the file itself, and the output appears only when complete."""
    manager = predict._PredictManager

    @around(manager, "__init__")
    def initialise(
        original: Callable[..., Any],
        self: Any,
        predictor: Any,
        input_file: str,
        output_file: str | None,
        batch_size: int | None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if batch_size is None:
            batch_size = 1 if input_file == "-" else getattr(predictor, "default_batch_size", 1)
        if batch_size < 1:
            raise UserError("--batch-size must be at least 1")
        if output_file and hasattr(predictor, "read_inputs"):  # Ours, whose rows are known in advance.
            PREDICTIONS.refuse_other_file(output_file)
        original(self, predictor, input_file, None, batch_size, *args, **kwargs)
        self._output_path = output_file
        if hasattr(predictor, "read_inputs") and Path(input_file).is_file():
            self._dataset_reader = None  # It reads the same rows for training, and drops their other columns.

    @around(manager, "_get_json_data")
    def get_json_data(original: Callable[..., Any], self: Any) -> Iterator[Any]:
        read_inputs = getattr(self._predictor, "read_inputs", None)
        return original(self) if read_inputs is None else read_inputs(self._input_file)

    @around(manager, "_maybe_print_to_console_and_file")
    def write(original: Callable[..., Any], self: Any, index: int, prediction: str, *args: Any) -> None:
        if index == 0 and self._output_path:
            predictions_like(prediction).refuse_other_file(self._output_path)
        original(self, index, prediction, *args)

    @around(manager, "run")
    def run(original: Callable[..., Any], self: Any) -> None:
        if start := getattr(self._predictor, "start_file", None):
            start(self._input_file)  # From now on, a row that cannot be scored gets an error and not the run.
        with open_atomic(self._output_path) if self._output_path else nullcontext() as self._output_file:
            original(self)
        if finish := getattr(self._predictor, "finish", None):
            finish()  # Raises if some rows had errors; the output stays.


def check_arguments(predict: ModuleType) -> None:
    @around(predict, "_get_predictor")
    def get_predictor(original: Callable[..., Any], arguments: argparse.Namespace) -> Any:
        if arguments.output_file:
            data = "/dev/stdin" if arguments.input_file == "-" else arguments.input_file
            refuse_overwriting(arguments.output_file, files_read(arguments, data))
        try:
            settings = json.loads(arguments.predictor_args.strip() or "{}")
        except ValueError:
            settings = None
        if not isinstance(settings, dict):
            raise UserError("""--predictor-args must be a JSON object, such as '{"attention": true}'""")
        if getattr(arguments, "truncate", False):
            arguments.predictor_args = json.dumps(settings | {"truncate": True})
        try:
            return original(arguments)
        except TypeError as error:
            key = re.search(r"unexpected keyword argument '(\w+)'", str(error))
            if key and key[1] == "truncate":
                raise UserError("this model's predictor does not take --truncate") from None
            if key and key[1] in settings:
                raise UserError(f"unknown key '{key[1]}' in --predictor-args") from None
            raise
