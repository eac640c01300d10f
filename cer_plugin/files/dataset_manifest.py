"""The names in a folder from `cer dataset`, and the format version that its manifest carries."""

import json
from pathlib import Path
from typing import Any

from cer_plugin.files.versions import check_version

FORMAT = "cer-dataset"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SPLITS = ("train", "dev", "test")
SPLIT_FILES = tuple(f"{split}.jsonl" for split in SPLITS)


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None unless `cer dataset` wrote the folder. One that a newer release wrote is refused."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None  # Many tools write a manifest.json.
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return None
    check_version(folder / MANIFEST, manifest, "dataset", FORMAT_VERSION)
    return manifest
