"""Fixes to how configs are read."""

import inspect
import string
import types
import typing
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing
from cer_plugin.files.word_vectors import vector_width
from cer_plugin.settings import Settings

_VITAL_KEYS = {"model": "type", "dataset_reader": "type", "trainer": "type", "data_loader": "shuffle"}


def add_jsonnet_functions(params: ModuleType) -> None:
    """`std.extVar` has no default and Jsonnet cannot look for files, so configs call `std.native`.

    Those functions see the same variables as `std.extVar`: the environment, under the caller's `ext_vars`.
    """

    @around(params, "evaluate_file")
    def evaluate_file(
        original: Callable[..., str], path: str, ext_vars: dict[str, str] | None = None, **options: Any
    ) -> str:
        variables = params._environment_variables() | (ext_vars or {})
        faults: list[UserError] = []

        def noting_faults(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any) -> Any:
                try:
                    return function(*arguments)
                except UserError as fault:  # Jsonnet would bury it in a stack trace.
                    faults.append(fault)
                    raise

            return call

        # One-letter parameter names, because jsonnet's binding frees longer ones before it reads them.
        callbacks = {
            name: (
                tuple(string.ascii_lowercase[: len(inspect.signature(call).parameters)]),
                noting_faults(call),
            )
            for name, call in _native_functions(Settings(variables)).items()
        }
        try:
            return original(path, ext_vars=variables, native_callbacks=callbacks, **options)
        except RuntimeError:
            if faults:
                raise faults[0] from None
            raise


def _native_functions(settings: Settings) -> dict[str, Callable[..., Any]]:
    """Users' copies of the bundled configs call these by name."""
    return {
        "cer_setting": settings.get,
        "cer_devices": settings.devices,
        "cer_data_file": settings.data_file,
        "cer_anli_evaluation_files": settings.anli_evaluation_files,
        "cer_has_roc": settings.has_roc,
        "cer_vectors_file": settings.vectors_file,
        "cer_vector_width": vector_width,
        "cer_beside": lambda file, name: str(Path(file).resolve().parent.joinpath(name).resolve()),
    }


def understand_union_syntax(from_params: ModuleType) -> None:
    """AllenNLP builds and checks `Optional[X]` arguments, but passes `X | None` through unread."""

    @around(from_params, "remove_optional")
    def remove_optional(original: Callable[[Any], Any], annotation: Any) -> Any:
        if isinstance(annotation, types.UnionType):
            annotation = typing.Union[annotation.__args__]  # noqa: UP007
        return original(annotation)


def write_config_whole(params: ModuleType) -> None:
    """`--recover` rewrites config.json, and a full disk would leave a run that cannot be recovered."""

    @around(params.Params, "to_file")
    def to_file(original: Callable[..., Any], self: Any, params_file: str, *args: Any, **kwargs: Any) -> None:
        with replacing(params_file) as scratch:
            original(self, scratch, *args, **kwargs)


def refuse_partial_sections(params: ModuleType) -> None:
    """An object in `--overrides` replaces its whole section, where the user may mean to change one key."""

    @around(params, "with_overrides")
    def with_overrides(
        original: Callable[..., Any], config: Any, overrides: dict[str, Any], prefix: str = ""
    ) -> Any:
        if not prefix and not isinstance(overrides, dict):
            raise UserError("""--overrides must be a JSON object, such as '{"trainer.num_epochs": 1}'""")
        for section, vital in () if prefix else _VITAL_KEYS.items():
            old, new = config.get(section), overrides.get(section)
            if not isinstance(old, dict) or not isinstance(new, dict) or "batch_sampler" in new:
                continue
            if old.get(vital) and vital not in new:
                raise UserError(
                    f"the override of '{section}' would replace that whole section, and drop its '{vital}'. "
                    f'To change one key, name it with dots: "{section}.{next(iter(new), "KEY")}"'
                )
        return original(config, overrides, prefix)
