"""What a config's `encoder` can be: the four ways in which the paper joins two sentences."""

from typing import Any

from allennlp.common import Registrable
from overrides import overrides

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.siamese import SiameseEncoder


class EncoderChoice(Registrable):
    default_implementation = "mutual"

    def __init__(self, max_tokens: int = 128, readout: str = "start", frozen_layers: int = 0) -> None:
        self._settings: dict[str, Any] = {
            "max_tokens": max_tokens,
            "readout": readout,
            "frozen_layers": frozen_layers,
        }

    def build(self, backbone: Backbone) -> PairEncoder:
        raise NotImplementedError


@EncoderChoice.register("segment")
class Segment(EncoderChoice):
    @overrides
    def build(self, backbone: Backbone) -> PairEncoder:
        return CrossEncoder(backbone, **self._settings)


@EncoderChoice.register("infersent")
class InferSent(EncoderChoice):
    @overrides
    def build(self, backbone: Backbone) -> PairEncoder:
        return SiameseEncoder(backbone, pair_layers=0, **self._settings)


@EncoderChoice.register("mutual")
class Mutual(EncoderChoice):
    """`mode` is "convert" for the backbone's top `layers`, or "append" for that many new ones."""

    fully_connected = False

    def __init__(self, layers: int = 2, mode: str = "convert", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if layers < 1:
            raise UserError("the encoder's layers must be at least 1; for none, use the infersent encoder")
        self._settings |= {"pair_layers": layers, "mode": mode}

    @overrides
    def build(self, backbone: Backbone) -> PairEncoder:
        return SiameseEncoder(backbone, fully_connected=self.fully_connected, **self._settings)


@EncoderChoice.register("full")
class Full(Mutual):
    """The paper's control: as `mutual`, but the top layers attend to both sentences."""

    fully_connected = True
