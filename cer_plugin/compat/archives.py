"""Model archives are written whole, and cannot write outside their folder when they are opened."""

import glob
import logging
import re
import shutil
import tarfile
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from cer_plugin.compat.local_paths import ModelTar
from cer_plugin.compat.wrapping import around
from cer_plugin.errors import InputError
from cer_plugin.files import archive_manifest
from cer_plugin.files.archives import extract, unpacked
from cer_plugin.files.outputs import replacing
from cer_plugin.files.text import PathLike

logger = logging.getLogger(__name__)


def extract_safely(archival: ModuleType) -> None:
    @contextmanager
    def extracted_archive(path: PathLike, cleanup: bool = True) -> Iterator[str]:
        with ExitStack() as removal:
            folder = tempfile.mkdtemp()
            removal.callback(shutil.rmtree, folder, ignore_errors=True)
            extract(path, Path(folder))
            if not cleanup:
                removal.pop_all()
            yield folder

    vars(archival)["extracted_archive"] = extracted_archive

    @around(archival, "load_archive")
    def load_archive(original: Callable[..., Any], archive_file: PathLike, *args: Any, **kwargs: Any) -> Any:
        with unpacked(archive_file) if Path(archive_file).is_dir() else nullcontext():
            try:
                return original(archive_file, *args, **kwargs)
            except RuntimeError as error:
                if not re.match(r"Error(\(s\) in)? loading state.dict", str(error)):
                    raise
                cause = textwrap.shorten(str(error).partition("\n")[2], 300)
                weights = kwargs.get("weights_file") or archive_file
                raise InputError(weights, None, f"the weights do not fit the model: {cause}") from None


def name_unreadable_weights(util: ModuleType) -> None:
    @around(util, "read_state_dict")
    def read_state_dict(original: Callable[..., Any], path: PathLike, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(path, *args, **kwargs)
        except Exception as error:  # Unpickling the wrong file can raise nearly anything.
            is_about_the_machine = isinstance(error, MemoryError) or "CUDA" in str(error)
            is_about_access = isinstance(error, OSError) and error.filename
            if is_about_the_machine or is_about_access or re.match("'(ignore|strip_prefix)'", str(error)):
                raise
            cause = "is not a file of weights, such as a run's best.th, or is damaged"
            raise InputError(path, None, cause) from error


def write_whole(archival: ModuleType) -> None:
    def open_for_writing(path: PathLike, mode: str) -> tarfile.TarFile:
        # Weights shrink by 7% at best, and packing and unpacking them takes ten times as long.
        return ModelTar.open(path, "w:gz", compresslevel=0, dereference=True)

    vars(archival)["tarfile"] = SimpleNamespace(open=open_for_writing)

    @around(archival, "archive_model")
    def archive_model(
        original: Callable[..., str],
        serialization_dir: PathLike,
        weights: str = archival._DEFAULT_WEIGHTS,
        archive_path: PathLike | None = None,
        include_in_archive: list[str] | None = None,
    ) -> str:
        target = Path(archive_path or serialization_dir)
        if target.is_dir():
            target /= "model.tar.gz"
        included = list(dict.fromkeys([*(include_in_archive or []), archive_manifest.FOLDER]))
        with replacing(target) as scratch:
            original(serialization_dir, weights, scratch, included)
        logger.info("Saved %s", target)
        return str(target)

    # A folder named "run[1]" is not a pattern; only the names inside it are.
    vars(archival)["glob"] = SimpleNamespace(glob=_glob_inside_folder)


def _glob_inside_folder(pattern: str) -> list[str]:
    return [pattern] if Path(pattern).exists() else glob.glob(pattern)  # noqa: PTH207
