"""What a result depends on: the files and hub models that its settings name, the code and the machine."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from allennlp.common.plugins import discover_plugins
from huggingface_hub import hf_hub_download

from cer_plugin import __version__

_PATH_KEY = re.compile(r"(^|[._])(path|file|directory|model_name|archive|data|init)$")
_MODEL_KEY = re.compile(r"(^|[._])(model_name|transformer_model|model|backbone)$")
_PACKAGE = Path(__file__).parents[2]
_NO_PART_IN_A_RUN = ("cli", "corpus", "links", "jobs", "explain", "experiments/report")
_LIBRARIES = ("allennlp", "allennlp-models", "torch", "transformers", "tokenizers", "spacy", "numpy")


class Checksums:
    """SHA-256 of files and folders. Each is read once, however many runs name it."""

    def __init__(self) -> None:
        self._known: dict[Path, str] = {}

    def stand_in(self, settings: Any, found: dict[str, str], key: str = "") -> Any:
        """`settings` with each path replaced by its checksum, and noted in `found`.

        So changed data makes a new run, and data that has only moved does not.
        """
        if isinstance(settings, dict):
            return {name: self.stand_in(value, found, name) for name, value in settings.items()}
        if isinstance(settings, list):
            return [self.stand_in(value, found, key) for value in settings]
        if isinstance(settings, str) and (path := _existing_path(settings, key)):
            found[settings] = self._of(path)
            return found[settings]
        return settings

    def _of(self, path: Path) -> str:
        if path not in self._known:
            if path.is_dir():
                files = sorted(file for file in path.rglob("*") if file.is_file())
                self._known[path] = digest({str(file.relative_to(path)): self._of(file) for file in files})
            else:
                with path.open("rb") as file:
                    self._known[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return self._known[path]


def _existing_path(text: str, key: str) -> Path | None:
    """A word such as "cer" is no path merely because the working directory has a folder of that name."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises on an unknown "~name".)
    if not text or not (_PATH_KEY.search(key) or len(path.parts) > 1):
        return None
    with suppress(OSError, ValueError):
        if path.is_file() or path.is_dir():
            return path
    return None


class HubModels:
    """The commit that each model's name stands for today. The hub is asked once for each."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str | None], str] = {}

    def commits(self, settings: Any) -> dict[str, str]:
        return {name: self._commit(name, revision) for name, revision in _model_names(settings)}

    def _commit(self, name: str, revision: str | None) -> str:
        if (name, revision) not in self._known:
            try:  # With no network, this is the commit in the cache, which the run will load too.
                commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
            except (OSError, ValueError):  # The run itself says what is wrong with the name.
                commit = "unknown"
            self._known[name, revision] = commit
        return self._known[name, revision]


def _model_names(settings: Any) -> Iterator[tuple[str, str | None]]:
    if isinstance(settings, list):
        for value in settings:
            yield from _model_names(value)
    elif isinstance(settings, dict):
        for key, value in settings.items():
            if isinstance(value, str) and _MODEL_KEY.search(key) and not _existing_path(value, "path"):
                yield value, settings.get("revision")
            yield from _model_names(value)


def code_digest() -> str:
    """Of the source of this package and of the user's AllenNLP plugins, and of the libraries' versions."""
    unused = [_PACKAGE / name for name in (*_NO_PART_IN_A_RUN, "training_config")]
    files = [
        file
        for file in _PACKAGE.rglob("[!.]*")
        if file.is_file() and "__pycache__" not in file.parts and not any(map(file.is_relative_to, unused))
    ]
    for plugin in discover_plugins():  # While it yields, the working directory is on the path.
        name = plugin.partition(".")[0]
        if name != _PACKAGE.name and (spec := find_spec(name)):
            folders = map(Path, spec.submodule_search_locations or [])
            files += [file for folder in folders for file in folder.rglob("*.py")]
            files += [Path(spec.origin)] if spec.origin else []
    sources = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    return digest([sources, versions()])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def versions() -> dict[str, str]:
    found = {"cer-plugin": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8")):
            return name[1]
    return platform.processor() or platform.machine()
