"""The files that an `allennlp` command reads, so that it can refuse to write over them."""

import argparse
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from allennlp.common.params import parse_overrides

from cer_plugin.files.archives import weights_file
from cer_plugin.files.dataset_manifest import MANIFEST, SPLIT_FILES, read_manifest
from cer_plugin.files.run_folder import run_files
from cer_plugin.formats.anli import label_file_beside

_NEVER_PATHS = ("type", "part", "datasets_for_vocab_creation")


def paths_in(settings: Any) -> Iterator[Path]:
    """Every existing path in a config or a data path, and the files that are read along with it."""
    if isinstance(settings, Mapping):
        yield from paths_in([value for key, value in settings.items() if key not in _NEVER_PATHS])
    elif isinstance(settings, list):
        for item in settings:
            yield from paths_in(item)
    elif isinstance(settings, str | Path) and os.path.exists(name := os.path.expanduser(settings)):  # noqa: PTH110, PTH111
        yield (path := Path(name))
        if labels := label_file_beside(path):
            yield labels
        if path.name in SPLIT_FILES and read_manifest(path.parent):
            yield from (path.with_name(other) for other in (MANIFEST, *SPLIT_FILES))


def files_read(arguments: argparse.Namespace, data: Any) -> list[Path]:
    """By `evaluate` or `predict`. Results may be kept in a training folder, so only the run's files count."""
    model = Path(arguments.archive_file).expanduser()
    model_files = [*run_files(model), weights_file(model)] if model.is_dir() else [model]
    return [*model_files, *paths_in([data, arguments.weights_file, parse_overrides(arguments.overrides)])]
