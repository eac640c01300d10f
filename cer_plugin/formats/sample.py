"""The bundled sample names itself in its `source` column, wherever it is copied."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cer_plugin.files.text import PathLike

logger = logging.getLogger(__name__)

SAMPLE_SOURCE = "model-written sample"


def holds_sample(data_path: Any) -> bool:
    """Whether a config's data path, of any shape, leads to a file that starts with the sample's rows."""
    if isinstance(data_path, list | tuple):
        return any(map(holds_sample, data_path))
    if isinstance(data_path, Mapping):
        return holds_sample(data_path.get("path"))
    path = Path(str(data_path)).expanduser()
    for file in filter(Path.is_file, [path, *path.glob("*.jsonl")]):
        with file.open("rb") as stream:
            if SAMPLE_SOURCE.encode() in stream.read(2048):
                return True
    return False


def warn_if_trained_on_sample(trained_on_sample: bool) -> None:
    if trained_on_sample:
        logger.warning("this model was trained on the bundled, %s, which is no real data", SAMPLE_SOURCE)


def warn_if_sample(place: PathLike, source: object) -> None:
    if source == SAMPLE_SOURCE:
        logger.warning("%s holds the bundled, %s; figures on it say nothing about real data", place, source)
