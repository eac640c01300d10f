"""What a run of `cer graph` is to do: which files, read how, and with which model."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from cer_plugin import __version__
from cer_plugin.corpus.mining.inputs import InputFile, find_inputs, in_batches
from cer_plugin.errors import UserError
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.graph.extractor import CausalExtractor
from cer_plugin.graph.folder import checksum, is_result

_BYTES_IN_A_BATCH = 4_000_000


@dataclass(frozen=True)
class Method:
    """How links are found. Workers get this, and load the extractor themselves."""

    model: str | None = None
    """A ready model's name or an absolute path. None finds stated links, and scores none."""
    implied: bool = False
    precision: str = "fp32"
    stock_matmul: bool = False

    @property
    def chunk_characters(self) -> int:
        """A kill loses the chunks under way, so the slower the method, the smaller they are."""
        return 5_000 if self.implied else 20_000 if self.model else 300_000


@cache
def extractor_for(method: Method, progress: bool) -> CausalExtractor:
    """Only for a worker, as it tunes the process."""
    if method.model is None:
        return CausalExtractor.load(stated_only=True)
    from cer_plugin.nn import kernels
    from cer_plugin.nn.memory import reuse_batch_memory

    if method.stock_matmul:
        kernels.PREFER_ONEDNN = False
    reuse_batch_memory()
    return CausalExtractor.load(
        method.model, implied=method.implied, precision=method.precision, progress=progress
    )


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[InputFile]
    method: Method
    reading: ReadOptions = NO_OPTIONS

    def batches(self) -> list[list[InputFile]]:
        return in_batches(self.inputs, _BYTES_IN_A_BATCH)

    def fingerprint(self) -> str:
        """Differs for two plans that may give different results. It reads every input."""
        inputs = [(file.name, _content(file.path)) for file in self.inputs]
        model = _model_files(Path(self.method.model)) if self.method.model else []
        parts = [__version__, inputs, asdict(self.method), model, asdict(self.reading)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def input_files(arguments: Sequence[str], output: Path) -> list[InputFile]:
    """Results of `cer graph` are left out, but for one outside `output` that is named outright."""
    named = {Path(os.path.realpath(Path(argument).expanduser())) for argument in arguments}

    def is_left_out(real: Path) -> bool:
        return is_result(real) and (real.parent == output or real not in named)

    inputs = find_inputs(arguments, Path(os.devnull), leave_out=is_left_out)
    if not inputs:
        raise UserError("the input holds only results of `cer graph`; name the documents themselves")
    return inputs


def _content(path: str) -> str | None:
    """None for a file that cannot be read. Reading it for its text will say why."""
    try:
        return checksum(path) if Path(path).is_file() else None
    except OSError:
        return None


def _model_files(model: Path) -> list[tuple[str, int, int]]:
    paths = sorted(filter(Path.is_file, (model, *model.rglob("*")))) if model.is_absolute() else []
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
