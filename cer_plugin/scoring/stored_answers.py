"""Keeps a teacher's answers on disk, so that it answers each pair once for all its students."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from cer_plugin.errors import InputError
from cer_plugin.files.text import PathLike
from cer_plugin.nn.state_cache import StateCache, fingerprint
from cer_plugin.records import LABELS, MIRROR_COLUMNS
from cer_plugin.scoring.loading import load_network
from cer_plugin.scoring.scorer import CausalScorer, Scores

ANSWERS_VERSION = 1
"""Part of the file's name. Raise it when the same weights would give other answers."""


class StoredAnswers:
    """Each teacher has its own file in `folder`, named after its weights, so a changed one is asked anew.

    The file holds a hash of each pair, and none of its text.
    """

    def __init__(self, teacher: PathLike, precision: str = "fp32") -> None:
        network = load_network(teacher)
        if missing := [label for label in LABELS if label not in network.trained_labels]:
            raise InputError(
                teacher, None, f"never answers {' or '.join(missing)}, so it cannot be a teacher"
            )
        self.folder: Path = user_cache_path("cer-plugin")
        self.trained_on_sample = network.trained_on_sample
        self._name = fingerprint(f"answers {ANSWERS_VERSION} {precision}", network.state_dict().values())
        # The student cuts a long training row too.
        self._scorer = CausalScorer(network, precision=precision, progress=False, truncate=True)

    @cached_property
    def _store(self) -> StateCache:
        return StateCache(self.folder, self._name, torch.float32)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        """(pairs, labels)."""
        keys = {pair: hashlib.sha256(json.dumps(pair).encode()).digest() for pair in pairs}
        answers = self._store.get(keys.values())
        if missing := [pair for pair, key in keys.items() if key not in answers]:
            new = dict(zip(map(keys.__getitem__, missing), self._ask(missing), strict=True))
            self._store.put(new)
            answers |= new
        return np.array([answers[keys[pair]].numpy() for pair in pairs]).reshape(-1, len(LABELS))

    def _ask(self, pairs: list[tuple[str, str]]) -> torch.Tensor:
        """The mean of both orders, which agree already unless the teacher is one of the papers' models."""
        both = self._scorer.score([order for pair in pairs for order in (pair, pair[::-1])])
        return torch.from_numpy((both[0::2] + both[1::2, MIRROR_COLUMNS]) / 2)
