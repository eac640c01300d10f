"""Applies each fix at the moment its module is imported, so that unused parts of AllenNLP cost nothing."""

import builtins
import importlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from cer_plugin.compat.fixes import FIXES
from cer_plugin.compat.stand_ins import STAND_INS, import_with_stand_ins


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if stand_ins := STAND_INS.get(self.name):
            # Only this module's import statements are redirected; sys.modules stays truthful.
            redirected = {**vars(builtins), "__import__": import_with_stand_ins(stand_ins)}
            vars(module)["__builtins__"] = redirected
        super().exec_module(module)
        for fix in FIXES.get(self.name, ()):
            file, _, function = fix.partition(".")
            getattr(importlib.import_module(f"{__package__}.{file}"), function)(module)


def find_patched_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    if name not in FIXES and name not in STAND_INS:
        return None
    spec = PathFinder.find_spec(name, path)
    if spec is not None and spec.origin is not None:
        spec.loader = _PatchingLoader(name, spec.origin)
    return spec
