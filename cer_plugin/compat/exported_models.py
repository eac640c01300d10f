"""Wherever AllenNLP takes an archive, it takes an exported folder or the name of a ready model."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around


def load_as_archives(archival: ModuleType) -> None:
    @around(archival, "load_archive")
    def load_archive(original: Callable[..., Any], archive_file: Any, *args: Any, **kwargs: Any) -> Any:
        # Another package's use of AllenNLP should not pay for these until it loads a model.
        from cer_plugin.scoring.export import write_archive_folder
        from cer_plugin.scoring.loading import is_outside_archive, load_network

        if not is_outside_archive(archive_file):
            return original(archive_file, *args, **kwargs)
        with tempfile.TemporaryDirectory() as folder:
            write_archive_folder(load_network(archive_file), Path(folder))
            return original(folder, *args, **kwargs)
