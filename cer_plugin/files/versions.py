"""Everything that is stored carries a format version, and a newer one is refused by name."""

from typing import Any

from cer_plugin.errors import InputError
from cer_plugin.files.text import PathLike

MINED_CORPUS = 1
"""`cer mine` writes it, and `cer dataset` reads it."""


def refuse_newer(path: PathLike, kind: str, version: int, newest: int) -> None:
    if version > newest:
        cause = f"has {kind} format version {version}, and this release reads up to {newest}"
        raise InputError(path, None, f"{cause}; upgrade cer-plugin")


def check_version(path: PathLike, content: Any, kind: str, newest: int) -> None:
    """For a JSON object that should hold a `format_version`."""
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(path, None, "is damaged: it holds no format_version")
    refuse_newer(path, kind, version, newest)
