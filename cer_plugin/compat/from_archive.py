"""A run that starts `from_archive` with one of our models becomes a whole model of its own."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from allennlp.common import Params
from allennlp.common.file_utils import cached_path

from cer_plugin.compat.exported_models import as_archive
from cer_plugin.compat.wrapping import around
from cer_plugin.files import archive_manifest
from cer_plugin.files.archives import unpacked
from cer_plugin.files.text import PathLike


def adopt_the_source(train: ModuleType) -> None:
    """AllenNLP would store only the source's path, and the new archive would have no predictor."""

    @around(train.TrainModel, "from_partial_objects")
    def from_partial_objects(original: Callable[..., Any], cls: type, *args: Any, **settings: Any) -> Any:
        source = _source(settings["model"]._params) if "model" in settings else None
        loop = original(cls, *args, **settings)
        if source and not settings["local_rank"]:
            with as_archive(source) as archive, unpacked(cached_path(archive)) as found:
                if (found / archive_manifest.FOLDER).is_dir():
                    _adopt(found, Path(loop.serialization_dir), loop.model)
        return loop


def _adopt(source: Path, run: Path, model: Any) -> None:
    for part in (source / archive_manifest.FOLDER).iterdir():
        copy = run / archive_manifest.FOLDER / part.name
        if part.name != "manifest.json":  # The run has written its own, which says what it was trained on.
            shutil.copytree(part, copy, dirs_exist_ok=True) if part.is_dir() else shutil.copy(part, copy)
    shutil.rmtree(run / "vocabulary")
    model.vocab.save_to_files(str(run / "vocabulary"))
    Params(_config(run) | {"model": _config(source)["model"]}).to_file(str(run / "config.json"))


def recover_after_adopting(util: ModuleType) -> None:
    @around(util, "create_serialization_dir")
    def create_serialization_dir(
        original: Callable[..., None], params: Params, serialization_dir: PathLike, recover: bool, force: bool
    ) -> None:
        run = Path(serialization_dir)
        if recover and _source(params.params.get("model")) and (run / "config.json").is_file():
            params = Params(params.params | {"model": _config(run)["model"]})
        original(params, serialization_dir, recover, force)


def _source(model: Any) -> str | None:
    is_from_archive = isinstance(model, dict | Params) and model.get("type", None) == "from_archive"
    return model.get("archive_file", None) if is_from_archive else None


def _config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_bytes())
