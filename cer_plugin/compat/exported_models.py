"""Wherever AllenNLP takes an archive, it takes an exported folder or the name of a ready model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around


def load_as_archives(archival: ModuleType) -> None:
    @around(archival, "load_archive")
    def load_archive(original: Callable[..., Any], archive_file: Any, *args: Any, **kwargs: Any) -> Any:
        with as_archive(archive_file) as archive:
            return original(archive, *args, **kwargs)


@contextmanager
def as_archive(source: Any) -> Iterator[Any]:
    """`source` itself if AllenNLP can open it, and otherwise a temporary folder in an archive's form."""
    # Another package's use of AllenNLP should not pay for these until it loads a model.
    from cer_plugin.scoring.export import archive_folder
    from cer_plugin.scoring.loading import is_outside_archive

    if not is_outside_archive(source):
        yield source
        return
    with archive_folder(source) as folder:
        yield str(folder)
