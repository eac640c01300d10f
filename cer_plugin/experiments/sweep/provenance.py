"""What a result depends on: the files that its settings name, the libraries and the machine."""

import hashlib
import json
import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from cer_plugin import __version__

_PATH_KEY = re.compile(r"(^|[._])(path|file|directory|model_name|archive|data|init)$")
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
