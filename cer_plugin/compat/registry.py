"""Registered names resolve on demand, in place of AllenNLP's import of every module it has."""

import importlib
import importlib.util
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around

PLUGIN = "cer_plugin.plugin"

_REGISTRATION = re.compile(rb'^@?(\w+)\.register\(\s*"([^"]+)"', re.MULTILINE)
# Tests, scripts, deprecated aliases, and what needs the optional checklist package.
_NOT_IMPORTED = re.compile(r"\.(testing|tools|sanity_checks|task_checklists|_\w+)(\.|$)")


@cache
def registered_in_source() -> dict[str, dict[str, str]]:
    """Base class name -> registered name -> the module to import. Reading the source is quick."""
    index: dict[str, dict[str, str]] = defaultdict(dict)
    for package in ("allennlp", "allennlp_models", "cer_plugin"):
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            continue
        root = Path(spec.origin).parent
        for file in root.rglob("*.py"):
            registrations = _REGISTRATION.findall(file.read_bytes())
            if not registrations:
                continue
            module = ".".join([package, *file.relative_to(root).with_suffix("").parts])
            module = PLUGIN if package == "cer_plugin" else module.removesuffix(".__init__")
            if not _NOT_IMPORTED.search(module):
                for base, name in registrations:
                    index[base.decode()][name.decode()] = module
    return dict(index)


def _modules_by_name(base: type) -> dict[str, str]:
    if base.__module__.partition(".")[0] not in ("allennlp", "allennlp_models"):
        return {}
    return registered_in_source().get(base.__name__, {})


def import_names_on_demand(registrable: ModuleType) -> None:
    registry = registrable.Registrable._registry

    @around(registrable.Registrable, "resolve_class_name")
    def resolve_class_name(original: Callable[..., Any], cls: type, name: str) -> Any:
        if name not in registry.get(cls, ()) and (module := _modules_by_name(cls).get(name)):
            importlib.import_module(module)
        return original(cls, name)

    @around(registrable.Registrable, "list_available")
    def list_available(original: Callable[..., Any], cls: type) -> list[str]:
        return list(dict.fromkeys([*original(cls), *_modules_by_name(cls)]))


def load_only_this_plugin(plugins: ModuleType) -> None:
    others = [name for name in plugins.DEFAULT_PLUGINS if name != "allennlp_models"]
    vars(plugins)["DEFAULT_PLUGINS"] = (PLUGIN, *others)

    @around(plugins, "import_module_and_submodules")
    def import_plugin(original: Callable[..., Any], package: str, exclude: set[str] | None = None) -> None:
        if package != "allennlp":
            original(package, exclude)
