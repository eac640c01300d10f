"""What a config's `encoder` can be: the ways in which a model joins two sentences."""

from typing import Any

from allennlp.common import Registrable

from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.encoder_types import ENCODER_TYPES
from cer_plugin.nn.pair_encoder import PairEncoder


class EncoderChoice(Registrable):
    """To add an encoder, register a subclass whose `build` passes `self._settings` to your `PairEncoder`."""

    default_implementation = "mutual"
    _type: str

    def __init__(self, max_tokens: int = 128, readout: str = "start", frozen_layers: int = 0) -> None:
        self._settings: dict[str, Any] = {
            "max_tokens": max_tokens,
            "readout": readout,
            "frozen_layers": frozen_layers,
        }

    def build(self, backbone: Backbone) -> PairEncoder:
        return ENCODER_TYPES[self._type](backbone, **self._settings)


@EncoderChoice.register("segment")
class Segment(EncoderChoice):
    _type = "segment"


@EncoderChoice.register("infersent")
class InferSent(EncoderChoice):
    _type = "infersent"


@EncoderChoice.register("mutual")
class Mutual(EncoderChoice):
    """`mode` is "convert" for the backbone's top `layers`, or "append" for that many new ones."""

    _type = "mutual"

    def __init__(self, layers: int = 2, mode: str = "convert", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._settings |= {"layers": layers, "mode": mode}


@EncoderChoice.register("full")
class Full(Mutual):
    """The paper's control: as `mutual`, but the top layers attend to both sentences."""

    _type = "full"


@EncoderChoice.register("segment_top")
class SegmentTop(EncoderChoice):
    """A segment encoder that trains only its top layers."""

    _type = "segment_top"

    def __init__(
        self, trained_layers: int = 3, precision: str = "fp32", max_tokens: int = 128, readout: str = "start"
    ) -> None:
        self._settings = {
            "trained_layers": trained_layers,
            "precision": precision,
            "max_tokens": max_tokens,
            "readout": readout,
        }
