"""The config's name for a segment encoder that trains only its top layers."""

import os
from pathlib import Path

from overrides import overrides

from cer_plugin.models.encoders import EncoderChoice
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.pair_encoder import PairEncoder
from cer_plugin.nn.top_tuned import TopTunedCrossEncoder
from cer_plugin.settings import Settings


@EncoderChoice.register("segment_top")
class SegmentTop(EncoderChoice):
    """The cache's folder is CER_CACHE and no setting, so that an archive cannot choose where to write."""

    def __init__(
        self, trained_layers: int = 3, precision: str = "fp32", max_tokens: int = 128, readout: str = "start"
    ) -> None:
        self._settings = {
            "trained_layers": trained_layers,
            "precision": precision,
            "max_tokens": max_tokens,
            "readout": readout,
        }

    @overrides
    def build(self, backbone: Backbone) -> PairEncoder:
        folder = Settings(os.environ).get("CER_CACHE")
        return TopTunedCrossEncoder(
            backbone, cache_folder=folder and Path(folder).expanduser(), **self._settings
        )
