"""The CER_* environment variables, and the layout of the folder that CER_DATA names."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from cer_plugin.errors import InputError, UserError

logger = logging.getLogger(__name__)

_CHOICES = {
    "CER_CORPUS": ("cer", "atomic", "ecare", "roc"),
    "CER_PROFILE": ("small", "base"),
    "CER_PRECISION": ("fp32", "bf16"),
}
# The first pattern that matches is used.
_FILES = {
    "cer": {"train": ["train.jsonl"], "dev": ["dev.jsonl"], "test": ["test.jsonl"]},
    "anli": {"train": ["train.jsonl"], "dev": ["dev.jsonl"]},
    "copa": {"dev": ["copa-dev.xml"]},
    "atomic": {"train": ["v4_atomic_trn.csv", "train.tsv"], "dev": ["v4_atomic_dev.csv"]},
    "ecare": {"train": ["train.jsonl"], "dev": ["dev.jsonl"]},
    "arct": {
        "train": ["train-full.txt"],
        "dev": ["dev-full.txt"],
        "test": ["test-full.txt"],
        "adversarial_train": ["adversarial/train-adv-negated.csv"],
        "adversarial_dev": ["adversarial/dev-adv-negated.csv"],
    },
    "roc": {"train": ["*.csv"], "dev": ["*.csv"]},
    "vectors": {"train": ["glove.840B.300d*", "glove*", "*"]},
}
_FETCHED = ("arct", "anli", "atomic", "copa", "ecare")


_variables: ContextVar[Mapping[str, str]] = ContextVar("variables", default=os.environ)


@contextmanager
def using(variables: Mapping[str, str]) -> Iterator[None]:
    """Answer from `variables` in place of the environment, in this thread only."""
    token = _variables.set(variables)
    try:
        yield
    finally:
        _variables.reset(token)


def setting(name: str, default: Any) -> Any:
    """An environment variable; unset and empty are the same."""
    value = _variables.get().get(name, "").strip()
    if value and value not in _CHOICES.get(name, (value,)):
        raise UserError(f"{name} is '{value}'; expected one of {', '.join(_CHOICES[name])}")
    return value or default


def devices() -> list[int]:
    text = setting("CER_DEVICES", "")
    if text and not re.fullmatch(r"-?\d+(\s*,\s*-?\d+)*", text):
        raise UserError(f"CER_DEVICES is '{text}'; expected GPU numbers such as 0,1 (-1 is a CPU process)")
    return [int(number) for number in text.split(",")] if text else []


def data_folder() -> Path | None:
    name = setting("CER_DATA", None)
    if name is None:
        return None
    folder = Path(name).expanduser().absolute()
    if not folder.is_dir():
        raise UserError(f"CER_DATA is '{name}', which is not a folder")
    return folder


def data_file(corpus: str, split: str) -> str | None:
    """A corpus's file under CER_DATA, or None without CER_DATA.

    A missing file is left for the reader to report, because an override may replace it.
    """
    root = data_folder()
    if root is None:
        return None
    if corpus == "roc":
        return str(root / corpus)
    return str(_first_found(root / corpus, _FILES[corpus][split]) or root / corpus / _FILES[corpus][split][0])


def holds(root: Path, corpus: str) -> bool:
    """Whether the corpus's training data is in this data folder."""
    if corpus == "anli" and not (root / corpus / "train-labels.lst").is_file():
        return False  # A fetch that was stopped can leave the rows without their labels.
    return _first_found(root / corpus, _FILES[corpus]["train"]) is not None


def anli_evaluation_files() -> list[str]:
    """What ROC must be cleared of. CER_DATA need not exist yet."""
    root = setting("CER_DATA", None)
    files = [Path(root, "anli", name).expanduser() for name in ("dev.jsonl", "test.jsonl")] if root else []
    return [str(file) for file in files if file.is_file()]


def has_roc() -> bool:
    """For a config that can do without it."""
    root = data_folder()
    if root and not _first_found(root / "roc", ["*.csv", "*.csv.*"]):
        logger.warning("%s holds no stories, so ROC is left out; `cer fetch roc` explains", root / "roc")
        return False
    return root is not None


def vectors_file() -> str | None:
    root = data_folder()
    found = root and _first_found(root / "vectors", _FILES["vectors"]["train"])
    return str(found) if found else None


def _first_found(folder: Path, patterns: list[str]) -> Path | None:
    matches = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return next((path for path in matches if path.is_file() and _is_data(path.name)), None)


def _is_data(name: str) -> bool:
    return not name.upper().startswith((".", "README", "LICEN"))


def missing_data(path: Path, cause: str = "no such file") -> InputError:
    return InputError(path, None, "; ".join(filter(None, [cause, how_to_get(path)])))


def how_to_get(path: Path) -> str | None:
    """The commands that make a missing file, if it belongs under CER_DATA."""
    root = data_folder()
    if root is None or root not in path.absolute().parents:
        return None
    corpus = path.absolute().relative_to(root).parts[0]
    if corpus == "cer":
        return f"make it with `cer mine TEXT... -o mined` and `cer dataset mined -o {root / corpus}`"
    if path.absolute().parent == root / "arct" / "adversarial":
        return f"get it with `cer fetch arct-adversarial --data {root}`"
    if corpus == "roc":
        return "ROCStories is behind a form; `cer fetch roc` explains how to get it"
    return f"get it with `cer fetch {corpus} --data {root}`" if corpus in _FETCHED else None


def _vector_width(path: str) -> int:
    from cer_plugin.files.word_vectors import vector_width  # It imports numpy.

    return vector_width(path)


def _beside(file: str, name: str) -> str:
    return str(Path(file).resolve().parent.joinpath(name).resolve())


JSONNET_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "cer_setting": setting,
    "cer_devices": devices,
    "cer_data_file": data_file,
    "cer_anli_evaluation_files": anli_evaluation_files,
    "cer_has_roc": has_roc,
    "cer_vectors_file": vectors_file,
    "cer_vector_width": _vector_width,
    "cer_beside": _beside,
}
"""What configs can call through `std.native`."""
