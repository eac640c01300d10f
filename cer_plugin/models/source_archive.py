"""Starting a model from another of this plugin's models (`init_archive`, or CER_INIT)."""

import json
import logging
from pathlib import Path
from typing import Any, Self

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor, nn

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import archive_manifest
from cer_plugin.files.archives import weights_file
from cer_plugin.files.outputs import open_atomic
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.encoder_types import as_settings
from cer_plugin.nn.head import HEAD_SETTINGS
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.scoring.export import archive_folder
from cer_plugin.scoring.loading import NETWORKS, network_in

logger = logging.getLogger(__name__)

_TEMPERATURE = "head.temperature"
_PROBE_ENCODER = "infersent"


class Start(BackboneSource):
    """`record` goes into the new archive, which then loads without the source.

    The source has either a pair encoder, whose weights are copied, or a `network` that is used whole.
    """

    trained_on_sample = False

    def __init__(
        self,
        record: dict[str, Any],
        backbone: Backbone | None = None,
        weights: dict[str, Tensor] | None = None,
        network: PairNetwork | None = None,
    ) -> None:
        self.record, self.network = record, network
        self._backbone, self._weights = backbone, weights or {}

    @classmethod
    def from_model(cls, source: str) -> Self:
        """`source` is an archive, a training folder, an exported folder or the name of a ready model."""
        with archive_folder(source) as folder:
            if (folder / archive_manifest.FOLDER / "backbone.json").is_file():
                start = cls._from_encoder(source, folder)
            elif network := network_in(folder, source):
                start = cls({"source": source, "network": network.kind}, network=network.train())
            else:
                raise InputError(source, None, "holds no pair encoder to start from")
            start.trained_on_sample = archive_manifest.trained_on_sample(folder)
        return start

    @classmethod
    def _from_encoder(cls, source: str, folder: Path) -> Self:
        stored = folder / archive_manifest.FOLDER
        try:
            model = json.loads((folder / "config.json").read_text(encoding="utf-8"))["model"]
            weights = torch.load(weights_file(folder), "cpu", weights_only=True)
            head = None
            if any(key.startswith("head.") for key in weights):
                head = _record_in(stored)["head"] if model.get("keep_head") else _head_settings(model)
            encoder = _PROBE_ENCODER if model["type"] == "sentence_probe" else model.get("encoder")
            encoder = _record_in(stored)["encoder"] if encoder is None else encoder
            return cls({"source": source, "encoder": encoder, "head": head}, Backbone.load(stored), weights)
        except Exception as error:  # tokenizers raises the bare class.
            raise InputError(source, None, f"is incomplete or damaged: {error}") from error

    @classmethod
    def from_record(cls, folder: Path) -> Self:
        record = _record_in(folder)
        kind = record.get("network")
        return cls(record, network=NETWORKS[kind].from_structure(folder) if kind else None)

    def save_structure(self, folder: Path) -> None:
        with open_atomic(folder / archive_manifest.INITIALISATION) as file:
            json.dump(self.record, file, indent=2)
        if self.network:
            self.network.save_structure(folder)

    @overrides
    def build(self, vocab: Vocabulary) -> Backbone:
        if self._backbone is None:
            kind = self.record["network"]
            raise self._mismatch(f"it is a {kind} model, which {kind}.jsonnet tunes, and has no pair encoder")
        return self._backbone

    def encoder_choice(self) -> EncoderChoice:
        return EncoderChoice.from_params(Params(as_settings(self.record["encoder"])))

    def load_into(self, model: Any) -> None:
        """Load the encoder, and every other module that both models have. Each must match in full."""
        if self._backbone is None:
            return  # The model is being restored, and has weights of its own.
        ours, theirs = _wiring(model.encoder), _wiring(self.encoder_choice().build(self._backbone))
        if ours != theirs:
            remedy = """to take that one, pass -o '{"model.encoder": null}'"""
            raise self._mismatch(f"its encoder is {theirs}, but the config's is {ours}; {remedy}")
        loaded: list[str] = []
        for name, module in model.named_children():
            loaded += self._load_module(model, name, module)
        report = {
            "loaded": loaded,
            "new": sorted(model.state_dict().keys() - set(loaded)),
            "unused": sorted(self._weights.keys() - set(loaded)),
        }
        summary = "; ".join(f"{kind}: {_summary(keys)}" for kind, keys in report.items())
        logger.info("Starting from %s. Tensors %s", self.record["source"], summary)
        self.record |= report
        self._weights = {}  # The model keeps this object for its record.

    def _load_module(self, model: nn.Module, name: str, module: nn.Module) -> list[str]:
        offered = {key: value for key, value in self._weights.items() if key.startswith(f"{name}.")}
        if not offered and name != "encoder":
            return []
        wanted = module.state_dict(prefix=f"{name}.")
        if _TEMPERATURE not in wanted.keys() & offered.keys():  # Only one of the two is calibrated.
            wanted.pop(_TEMPERATURE, None)
            offered.pop(_TEMPERATURE, None)
        for key in sorted(wanted.keys() | offered.keys()):
            ours, theirs = (tuple(side[key].shape) if key in side else "absent" for side in (wanted, offered))
            if ours != theirs:
                raise self._mismatch(f"{key} is {theirs} there, but {ours} here")
        model.load_state_dict(offered, strict=False)
        return list(offered)

    def _mismatch(self, cause: str) -> InputError:
        return InputError(self.record["source"], None, f"does not fit this model: {cause}")


def encoder_choice(configured: EncoderChoice | None, start: Start | None) -> EncoderChoice:
    if choice := configured or (start and start.encoder_choice()):
        return choice
    raise UserError("the model needs an encoder, or an init_archive to take it from")


def _record_in(folder: Path) -> dict[str, Any]:
    return json.loads((folder / archive_manifest.INITIALISATION).read_text(encoding="utf-8"))


def _head_settings(model: dict[str, Any]) -> dict[str, Any]:
    return {"consistent": False} | {key: model[key] for key in HEAD_SETTINGS if key in model}


def _wiring(encoder: PairEncoder) -> str:
    """Encoders that join a pair differently have the same weights' names and shapes, so those cannot tell."""
    joining = "segment"
    if isinstance(encoder, SiameseEncoder):
        kind = "full" if encoder.fully_connected else "mutual"
        joining = f"{kind} in the top {encoder.pair_layers}" if encoder.pair_layers else "infersent"
    return f"{joining} ({len(encoder.layers)} layers, {encoder.readout} readout)"


def _summary(keys: list[str]) -> str:
    modules = ", ".join(dict.fromkeys(key.partition(".")[0] for key in keys))
    return f"{len(keys)} ({modules})" if keys else "none"
