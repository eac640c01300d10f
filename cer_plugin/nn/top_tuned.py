"""A cross-encoder of which only the top layers learn, so that a large backbone trains on a CPU."""

from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.packing import Indices, Packed, Spans
from cer_plugin.nn.state_cache import StateCache, fingerprint

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


class TopTunedCrossEncoder(CrossEncoder):
    """The layers below the top `trained_layers` are frozen, have no dropout, and run once for each pair.

    Their output is kept during training, and between processes after `keep_states_in`.
    `precision` holds in training and prediction alike, so that both can use the same states.
    """

    def __init__(
        self,
        backbone: Backbone,
        *,
        trained_layers: int = 3,
        precision: str = "fp32",
        max_tokens: int = 128,
        readout: str = "start",
    ) -> None:
        if trained_layers < 0:
            raise UserError("trained_layers cannot be negative")
        if precision not in _DTYPES:
            raise UserError(f"unknown precision '{precision}'; expected {' or '.join(_DTYPES)}")
        self._frozen = max(backbone.shape.layers - trained_layers, 0)
        super().__init__(backbone, max_tokens=max_tokens, readout=readout, frozen_layers=self._frozen)
        self._dtype = _DTYPES[precision]
        self._cache_folder: Path | None = None
        self._cache: StateCache | None = None
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self._frozen:
            self.embeddings.eval()
            self.layers[: self._frozen].eval()
        return self

    def keep_states_in(self, folder: Path) -> None:
        """This is no setting, so that an archive cannot choose where to write."""
        self._cache_folder, self._cache = folder, None

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._cache = None  # Its states belong to the old weights.
        super()._load_from_state_dict(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_cache": None}

    def forward(self, sentences: Packed, first: Indices, second: Indices) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            ids, hidden, spans = self._join(sentences, first, second)
            if self._frozen:
                hidden = self._frozen_states(ids, hidden, spans).float()
            return self._read_out(self._stack(self._frozen), hidden, spans, spans)

    @torch.no_grad()
    def _frozen_states(self, ids: Tensor, embedded: Tensor, spans: Spans) -> Tensor:
        cache = self._open_cache()
        keys = [pair.numpy().tobytes() for pair in ids.cpu().split(spans.lengths.tolist())]
        states = cache.get(keys) if cache else {}
        missing = {key: index for index, key in enumerate(keys) if key not in states}
        if missing:
            own = spans[torch.tensor(list(missing.values())).numpy()]
            packed = Spans.end_to_end(own.lengths, self.device)
            hidden = self._run(self._stack(stop=self._frozen), embedded[own.rows], packed, packed)
            parts = hidden.to("cpu", self._dtype).split(own.lengths.tolist())
            computed = {key: part.flatten() for key, part in zip(missing, parts, strict=True)}
            if cache:
                cache.put(computed)
            states |= computed
        return torch.cat([states[key] for key in keys]).view_as(embedded).to(self.device)

    def _open_cache(self) -> StateCache | None:
        if self._cache is None and (self.training or self._cache_folder):
            weights = [*self.embeddings.parameters(), *self.layers[: self._frozen].parameters()]
            name = fingerprint(f"{self.shape} {self._dtype}", weights if self._cache_folder else [])
            self._cache = StateCache(self._cache_folder, name, self._dtype)
        return self._cache
