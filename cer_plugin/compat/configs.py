"""Fixes to how configs are read."""

import string
import types
import typing
from collections.abc import Callable
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing
from cer_plugin.settings import JSONNET_FUNCTIONS


def add_jsonnet_functions(params: ModuleType) -> None:
    """`std.extVar` has no default and Jsonnet cannot look for files, so configs call `std.native`."""

    @around(params, "evaluate_file")
    def evaluate_file(original: Callable[..., str], path: str, **options: Any) -> str:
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
            name: (tuple(string.ascii_lowercase[: function.__code__.co_argcount]), noting_faults(function))
            for name, function in JSONNET_FUNCTIONS.items()
        }
        try:
            return original(path, native_callbacks=callbacks, **options)
        except RuntimeError:
            if faults:
                raise faults[0] from None
            raise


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
