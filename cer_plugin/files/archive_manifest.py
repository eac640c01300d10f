"""The format version of a training folder, its checkpoints and the archive made from it."""

import json
from pathlib import Path

from cer_plugin import __version__
from cer_plugin.errors import InputError
from cer_plugin.files.outputs import open_atomic
from cer_plugin.files.text import PathLike
from cer_plugin.files.versions import refuse_newer

FORMAT_VERSION = 1
FOLDER = "cer"
"""Beside config.json: the manifest, and all that a model would otherwise download."""
INITIALISATION = "initialisation.json"
"""In that folder, for a model that started from another: the source, its settings and the weights loaded."""


def write(model_folder: Path, *, trained_on_sample: bool = False) -> None:
    manifest = {"format_version": FORMAT_VERSION, "written_by": f"cer-plugin {__version__}"}
    with open_atomic(model_folder / FOLDER / "manifest.json") as file:
        json.dump({**manifest, "trained_on_sample": trained_on_sample}, file)


def trained_on_sample(model_folder: Path) -> bool:
    manifest = model_folder / FOLDER / "manifest.json"
    return manifest.exists() and bool(json.loads(manifest.read_bytes()).get("trained_on_sample"))


def check(model_folder: Path, shown_as: PathLike) -> None:
    """Refuse a newer format. A stock AllenNLP model has no manifest, and passes."""
    manifest = model_folder / FOLDER / "manifest.json"
    if not manifest.exists():
        return
    try:
        version = int(json.loads(manifest.read_text(encoding="utf-8"))["format_version"])
    except (ValueError, KeyError, TypeError):
        raise InputError(shown_as, None, f"{FOLDER}/manifest.json is damaged") from None
    refuse_newer(shown_as, "archive", version, FORMAT_VERSION)
