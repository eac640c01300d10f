"""Keeps a witness's evidence while a head is trained, so that each pair is read once."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from cer_plugin.nn.connective.witness import TextPair, Witness
from cer_plugin.nn.state_cache import StateCache, fingerprint

EVIDENCE_VERSION = 1
"""Raise this when a witness words or reads a pair differently."""

_PAIRS_PER_STEP = 1024


class StoredEvidence:
    """With a `folder` the evidence outlives the process, and a run that was stopped goes on from there."""

    def __init__(self, witness: Witness, folder: Path | None = None) -> None:
        self._witness = witness
        description = f"{EVIDENCE_VERSION} {witness.widths} {witness.pieces.to_str()}"
        name = fingerprint(description, witness.parameters()) if folder else ""
        self._cache = StateCache(folder, name, torch.float32)

    def __call__(self, pairs: Sequence[TextPair]) -> Tensor:
        keys = {pair: hashlib.sha256(json.dumps(pair).encode()).digest() for pair in pairs}
        rows = self._cache.get(keys.values())
        missing = [pair for pair, key in keys.items() if key not in rows]
        for start in range(0, len(missing), _PAIRS_PER_STEP):
            some = missing[start : start + _PAIRS_PER_STEP]
            with torch.no_grad():
                new = {keys[pair]: row for pair, row in zip(some, self._witness(some).cpu(), strict=True)}
            self._cache.put(new)
            rows |= new
        return torch.stack([rows[keys[pair]] for pair in pairs]).to(self._witness.model.device)
