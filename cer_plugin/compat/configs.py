"""Fixes to how configs are read."""

import string
import types
import typing
from collections.abc import Callable
from types import ModuleType
from typing import Any

from cer_plugin import settings
from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing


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
            name: (tuple(string.ascii_lowercase[: function.__code__.co_argcount]), noting_faults(function))
            for name, function in settings.JSONNET_FUNCTIONS.items()
        }
        try:
            with settings.using(variables):
                return original(path, ext_vars=variables, native_callbacks=callbacks, **options)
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
