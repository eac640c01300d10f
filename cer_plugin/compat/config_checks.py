"""Stops a config that would train something other than what was asked for, before anything is written."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import AbsentDataError, UserError
from cer_plugin.formats.sample import holds_sample
from cer_plugin.settings import Settings

_VECTOR_KEYS = {"arct_lstm": "vectors_file", "scratch": "vectors_file", "embedding": "pretrained_file"}


def check_what_is_trained(params: ModuleType) -> None:
    """Here, because only here are the variables and the overrides known. It covers users' copies too."""

    @around(params.Params, "from_file")
    def from_file(
        original: Callable[..., Any],
        cls: type,
        params_file: Any,
        params_overrides: Any = "",
        ext_vars: dict[str, str] | None = None,
    ) -> Any:
        read = original(cls, params_file, params_overrides, ext_vars)
        config = read.params
        # A config.json belongs to a run that has started, or to an archive.
        if Path(params_file).name == "config.json" or _type(config.get("trainer")) != "cer":
            return read
        if not isinstance(params_overrides, dict):
            params_overrides = params.parse_overrides(params_overrides)
        settings = Settings(params._environment_variables() | (ext_vars or {}))
        _check_init(config, params_file, settings)
        if not holds_sample(config.get("train_data_path")):
            _check_validation(config, params_overrides)
            _check_vectors(config, params_overrides, settings)
        elif "CER_CORPUS" not in (ext_vars or {}):  # A grid runs on the sample on purpose, and says so.
            _check_corpus(settings)
        return read


def _check_init(config: dict[str, Any], file: Any, settings: Settings) -> None:
    archive, model = settings.get("CER_INIT"), json.dumps(config.get("model"))
    if archive and json.dumps(archive) not in model and '"init_archive"' not in model:
        raise UserError(f"{file} does not use CER_INIT, so it would not start from {archive}; unset CER_INIT")


def _check_validation(config: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    if holds_sample(config.get("validation_data_path")) and "validation_data_path" not in overrides:
        raise UserError(
            "the training data is your own, but the best epoch would be chosen on the bundled sample. Set "
            "validation_data_path too: to a file, or to null. To hold 5% of FILE out, set it to "
            '{"path": FILE, "part": "dev"}, and train_data_path to {"path": FILE, "part": "train"}'
        )


def _check_vectors(config: dict[str, Any], overrides: Mapping[str, Any], settings: Settings) -> None:
    if settings.get("CER_VECTORS") == "random" or settings.get("CER_INIT"):
        return
    for name, section in _sections("model", config.get("model")):
        key = _VECTOR_KEYS.get(_type(section))
        is_chosen = f"{name}.{key}" in overrides or (name in overrides and name != "model")
        if key and section.get(key) is None and not is_chosen:
            raise AbsentDataError(
                "this model starts from word vectors, and there are none in CER_DATA/vectors. Get them with "
                f"`cer fetch glove`, or set {name}.{key}. For random vectors, set CER_VECTORS=random"
            )


def _check_corpus(settings: Settings) -> None:
    if (corpus := settings.get("CER_CORPUS")) and not settings.get("CER_DATA"):
        raise UserError(
            f"CER_CORPUS is {corpus}, but without CER_DATA the bundled sample would be trained on"
        )


def _sections(name: str, section: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(section, dict):
        yield name, section
        for key, value in section.items():
            yield from _sections(f"{name}.{key}", value)


def _type(section: Any) -> str:
    return str(section.get("type")) if isinstance(section, dict) else ""
