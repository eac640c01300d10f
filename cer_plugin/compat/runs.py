"""Fixes to the commands that read a config: `train`, `find-lr`, `build-vocab` and `count-instances`."""

import argparse
import shutil
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from allennlp.common import Params
from allennlp.common.meta import META_NAME, Meta

from cer_plugin.compat.inputs import paths_in
from cer_plugin.compat.wrapping import around
from cer_plugin.errors import InputError
from cer_plugin.files.archives import has_member
from cer_plugin.files.outputs import refuse_overwriting, replacing
from cer_plugin.files.run_folder import replacing_run, set_aside
from cer_plugin.files.text import PathLike


def prepare_folder_safely(util: ModuleType) -> None:
    @around(util, "create_serialization_dir")
    def create_serialization_dir(
        original: Callable[..., None], params: Params, serialization_dir: PathLike, recover: bool, force: bool
    ) -> None:
        folder = Path(serialization_dir)
        if force and not recover:
            _refuse_inputs_inside(folder, params.params)
            set_aside(folder)
            folder.mkdir(parents=True, exist_ok=True)
        else:
            original(params, serialization_dir, recover, force)
        Meta.new().to_file(folder / META_NAME)  # First, because it marks the folder as a run.
        if recover and params.get("distributed") and not any(folder.glob("*.th")):
            # AllenNLP would load the vocabulary, which an early kill leaves absent or half written.
            shutil.rmtree(folder / "vocabulary", ignore_errors=True)
            util.make_vocab_from_params(params.duplicate(), folder)


def write_meta_whole(meta: ModuleType) -> None:
    @around(meta.Meta, "to_file")
    def to_file(original: Callable[..., None], self: Any, path: PathLike) -> None:
        with replacing(path) as scratch:
            original(self, scratch)


def _refuse_inputs_inside(folder: Path, settings: Any) -> None:
    for path in paths_in(settings) if folder.exists() else ():
        places = [path, *path.resolve().parents, *path.parent.resolve().joinpath(path.name).parents]
        if any(map(folder.samefile, places)):
            raise InputError(folder, None, f"holds the input {path}, so --force will not clear it")


def keep_earlier_run_until_replaced(train: ModuleType) -> None:
    @around(train, "train_model_from_file")
    def train_model_from_file(
        original: Callable[..., Any],
        parameter_filename: PathLike,
        serialization_dir: PathLike,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if kwargs.get("force") or any(args[2:3]):
            _refuse_inputs_inside(Path(serialization_dir), parameter_filename)
        return original(parameter_filename, serialization_dir, *args, **kwargs)

    @around(train, "train_model")
    def train_model(
        original: Callable[..., Any],
        params: Params,
        serialization_dir: PathLike,
        recover: bool = False,
        force: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        with replacing_run(Path(serialization_dir)) if recover or force else nullcontext():
            return original(params, serialization_dir, recover, force, *args, **kwargs)


def find_rate_with_any_trainer(find_lr: ModuleType) -> None:
    """AllenNLP accepts only its own trainer's name, and no `distributed` section."""
    trainers = find_lr.Trainer

    def trainer_from_params(*, params: Params, data_loader: Any, **extras: Any) -> Any:
        params["type"] = params.pop("chosen_type")
        # Nothing is validated, but a trainer may insist on having the data.
        return trainers.from_params(
            params, data_loader=data_loader, validation_data_loader=data_loader, **extras
        )

    vars(find_lr)["Trainer"] = SimpleNamespace(from_params=trainer_from_params)

    @around(find_lr, "find_learning_rate_from_args")
    def from_arguments(original: Callable[..., None], arguments: argparse.Namespace) -> None:
        if arguments.force:
            _refuse_inputs_inside(Path(arguments.serialization_dir), arguments.param_path)
        original(arguments)

    @around(find_lr, "find_learning_rate_model")
    def find_rate(
        original: Callable[..., None], params: Params, serialization_dir: str, *args: Any, **kwargs: Any
    ) -> None:
        trainer = params.params.setdefault("trainer", {})
        trainer["chosen_type"] = trainer.pop("type", "gradient_descent")
        if devices := (params.params.pop("distributed", None) or {}).get("cuda_devices"):
            trainer["cuda_device"] = devices[0]
        with (
            replacing_run(Path(serialization_dir)) if kwargs.get("force") or any(args[5:]) else nullcontext()
        ):
            original(params, serialization_dir, *args, **kwargs)


def replace_only_a_vocabulary(build_vocab: ModuleType) -> None:
    @around(build_vocab, "build_vocab_from_args")
    def from_arguments(original: Callable[..., None], arguments: argparse.Namespace) -> None:
        _apply_overrides(build_vocab, arguments)
        output = Path(arguments.output_path)
        if not output.name.endswith(".tar.gz"):
            raise InputError(output, None, "the name of a vocabulary must end in .tar.gz")
        if output.exists():
            if not arguments.force:
                raise InputError(output, None, "exists; --force replaces a vocabulary")
            config = build_vocab.Params.from_file(arguments.param_path).params
            refuse_overwriting(output, paths_in([arguments.param_path, config]))
            if not has_member(output, "non_padded_namespaces.txt"):
                raise InputError(output, None, "is not a vocabulary, so --force will not replace it")
        original(arguments)


def count_with_overrides(count_instances: ModuleType) -> None:
    @around(count_instances, "count_instances_from_args")
    def from_arguments(original: Callable[..., None], arguments: argparse.Namespace) -> None:
        _apply_overrides(count_instances, arguments)
        original(arguments)


def _apply_overrides(command: ModuleType, arguments: argparse.Namespace) -> None:
    """These commands accept `--overrides`, and would ignore it."""
    from_file = partial(Params.from_file, params_overrides=arguments.overrides)
    vars(command)["Params"] = SimpleNamespace(from_file=from_file)
