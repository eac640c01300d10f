"""Starting a model from one of this plugin's archives (`init_archive`, or CER_INIT).

In a model's constructor, with `source` None when restoring or when there is no archive to start from:

    self.encoder = encoder_choice(encoder, source, self._folder).build(self._backbone(source or backbone))
    ...  # The other modules.
    if source:
        source.load_into(self, self._folder)
"""

import json
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.util import is_global_primary
from allennlp.data import Vocabulary
from allennlp.models import archival
from overrides import overrides
from torch import Tensor, nn

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import archive_manifest
from cer_plugin.files.outputs import open_atomic
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.siamese import SiameseEncoder

logger = logging.getLogger(__name__)

RECORD = Path(archive_manifest.FOLDER, "initialisation.json")
"""In the new model's folder and archive: the source, its encoder's settings, and the weights loaded."""
_HEAD_KEYS = ("consistent", "similarity", "calibrated")


class SourceArchive(BackboneSource):
    """An archive, or a training folder, of any model that has a pair encoder as its `encoder`."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        if not self.path.exists():
            raise InputError(path, None, "no such archive to start from")
        with nullcontext(self.path) if self.path.is_dir() else archival.extracted_archive(self.path) as found:
            folder = Path(found)
            archive_manifest.check(folder, path)
            if not (folder / archive_manifest.FOLDER / "backbone.json").is_file():
                raise InputError(path, None, "holds no pair encoder to start from")
            try:
                self._backbone = Backbone.load(folder / archive_manifest.FOLDER)
                config = json.loads((folder / archival.CONFIG_NAME).read_text(encoding="utf-8"))
                self.encoder_settings = config["model"].get("encoder") or _recorded(folder, "encoder")
                weights = archival.get_weights_path(folder)
                self._weights: dict[str, Tensor] = torch.load(weights, "cpu", weights_only=True)
                self.head_settings = self._head_settings(config["model"], folder)
            except Exception as error:  # tokenizers raises the bare class.
                raise InputError(path, None, f"is incomplete or damaged: {error}") from error

    def _head_settings(self, model: dict[str, Any], folder: Path) -> dict[str, Any] | None:
        if not any(key.startswith("head.") for key in self._weights):
            return None
        if model.get("keep_head"):
            return _recorded(folder, "head")
        return {"consistent": False} | {key: model[key] for key in _HEAD_KEYS if key in model}

    @overrides
    def build(self, vocab: Vocabulary) -> Backbone:
        return self._backbone

    def load_into(self, model: nn.Module, folder: Path | None) -> None:
        """Load the encoder, and every other module that both models have. Each must match in full."""
        ours, theirs = _wiring(model.encoder), _wiring(_choice(self.encoder_settings).build(self._backbone))
        if ours != theirs:
            raise self._mismatch(f"its encoder is {theirs}, but the config's is {ours}")
        loaded: list[str] = []
        for name, module in model.named_children():
            offered = {key: value for key, value in self._weights.items() if key.startswith(f"{name}.")}
            if offered or name == "encoder":
                self._check_shapes(module.state_dict(prefix=f"{name}."), offered)
                model.load_state_dict(offered, strict=False)
                loaded += offered
        report = {
            "loaded": loaded,
            "new": sorted(model.state_dict().keys() - set(loaded)),
            "unused": sorted(self._weights.keys() - set(loaded)),
        }
        summary = "; ".join(f"{kind}: {_summary(keys)}" for kind, keys in report.items())
        logger.info("Starting from %s. Tensors %s", self.path, summary)
        if folder and is_global_primary():
            with open_atomic(folder / RECORD) as file:
                settings = {"encoder": self.encoder_settings, "head": self.head_settings}
                json.dump({"source": str(self.path), **settings, **report}, file, indent=2)

    def _check_shapes(self, wanted: dict[str, Tensor], offered: dict[str, Tensor]) -> None:
        for key in sorted(wanted.keys() | offered.keys()):
            ours, theirs = (tuple(side[key].shape) if key in side else "absent" for side in (wanted, offered))
            if ours != theirs:
                raise self._mismatch(f"{key} is {theirs} there, but {ours} here")

    def _mismatch(self, cause: str) -> InputError:
        return InputError(self.path, None, f"does not fit this model: {cause}")


def encoder_choice(
    configured: EncoderChoice | None, source: SourceArchive | None, folder: Path | None
) -> EncoderChoice:
    """The config's encoder, or else the source's, which the new archive remembers."""
    if configured:
        return configured
    if source:
        return _choice(source.encoder_settings)
    if folder and (folder / RECORD).is_file():
        return _choice(_recorded(folder, "encoder"))
    raise UserError("the model needs an encoder, or an init_archive to take it from")


def head_settings(source: SourceArchive | None, folder: Path | None) -> dict[str, Any] | None:
    """Those of the source's relation head, which the new archive remembers. None if it had no such head."""
    if source:
        return source.head_settings
    return _recorded(folder, "head") if folder and (folder / RECORD).is_file() else None


def _recorded(folder: Path, part: str) -> Any:
    return json.loads((folder / RECORD).read_text(encoding="utf-8"))[part]


def _choice(settings: Any) -> EncoderChoice:
    return EncoderChoice.from_params(
        Params({"type": settings} if isinstance(settings, str) else {**settings})
    )


def _wiring(encoder: Any) -> str:
    """Encoders that join a pair differently have the same weights' names and shapes, so those cannot tell."""
    if not isinstance(encoder, PairEncoder):
        raise UserError("only a model with a pair encoder can start from an archive")
    joining = "segment"
    if isinstance(encoder, SiameseEncoder):
        kind = "full" if encoder.fully_connected else "mutual"
        joining = f"{kind} in the top {encoder.pair_layers}" if encoder.pair_layers else "infersent"
    return f"{joining} ({len(encoder.layers)} layers, {encoder.readout} readout)"


def _summary(keys: list[str]) -> str:
    modules = ", ".join(dict.fromkeys(key.partition(".")[0] for key in keys))
    return f"{len(keys)} ({modules})" if keys else "none"
