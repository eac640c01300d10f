"""Drives `cross_encoder_peer.py`, which runs in an environment of its own."""

import itertools
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch

MINILM_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
BATCH_SIZES = (8, 16, 32, 64, 128)
INT8_BACK_ENDS = ("torch_int8", "onnx_int8", "openvino_int8")

Pairs = Sequence[tuple[str, str]]


class Peer:
    """`python` has peer-requirements.txt installed. Converted models stay under `folder` for the next run."""

    def __init__(
        self,
        python: str,
        model: str = MINILM_CROSS_ENCODER,
        sample: int = 256,
        folder: Path = Path("runs/peer"),
        clock: str = "perf_counter",
    ) -> None:
        script, kept = Path(__file__).with_name("cross_encoder_peer.py"), folder / model.replace("/", "--")
        command = [python, str(script), model, str(torch.get_num_threads()), str(kept)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._timing = {"sample": sample, "clock": clock}
        self.version = self._reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.communicate()

    def rate(self, back_end: str, batch_size: int, pairs: Pairs) -> float:
        """Pairs a second, timed on a sample of these."""
        return self._ask(job="rate", back_end=back_end, batch_size=batch_size, pairs=pairs, **self._timing)

    def scores(self, back_end: str, batch_size: int, pairs: Pairs) -> list[Any]:
        return self._ask(job="scores", back_end=back_end, batch_size=batch_size, pairs=pairs)

    def best_setting(self, pairs: Pairs, back_ends: Sequence[str] = INT8_BACK_ENDS) -> tuple[str, int]:
        rates = {setting: self.rate(*setting, pairs) for setting in itertools.product(back_ends, BATCH_SIZES)}
        print({setting: round(rate, 1) for setting, rate in rates.items()}, file=sys.stderr)
        return max(rates, key=rates.__getitem__)

    def _ask(self, **request: Any) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return self._reply()

    def _reply(self) -> Any:
        line = self._process.stdout.readline()  # type: ignore[union-attr]
        return json.loads(line or sys.exit("the peer stopped; see its errors above"))
