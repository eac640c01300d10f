"""Builds a pair encoder from the `encoder` section of a config."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.nn.top_tuned import TopTunedCrossEncoder


def _with_pair_layers(backbone: Backbone, layers: int = 2, **settings: Any) -> PairEncoder:
    if layers < 1:
        raise UserError("the encoder's layers must be at least 1; for none, use the infersent encoder")
    return SiameseEncoder(backbone, pair_layers=layers, **settings)


ENCODER_TYPES: dict[str, Callable[..., PairEncoder]] = {
    "segment": CrossEncoder,
    "segment_top": TopTunedCrossEncoder,
    "infersent": partial(SiameseEncoder, pair_layers=0),
    "mutual": _with_pair_layers,
    "full": partial(_with_pair_layers, fully_connected=True),
}


def build_encoder(backbone: Backbone, type: str = "mutual", **settings: Any) -> PairEncoder:
    return ENCODER_TYPES[type](backbone, **settings)


def as_settings(section: str | dict[str, Any]) -> dict[str, Any]:
    """A config may give the type alone."""
    return {"type": section} if isinstance(section, str) else dict(section)
