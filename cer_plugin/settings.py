"""The CER_* variables, and the layout of the folder that CER_DATA names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cer_plugin.errors import InputError, UserError

_CHOICES = {
    "CER_CORPUS": ("cer", "atomic", "ecare", "roc"),
    "CER_PROFILE": ("small", "base"),
    "CER_PRECISION": ("fp32", "bf16"),
    "CER_ROC": ("all", "none"),
    "CER_VECTORS": ("random",),
}
# The first name that is there is used.
_FILES = {
    "cer": {"train": ["train.jsonl"], "dev": ["dev.jsonl"], "test": ["test.jsonl"]},
    "anli": {"train": ["train.jsonl"], "dev": ["dev.jsonl"]},
    "copa": {"dev": ["copa-dev.xml"]},
    "copes": {"train": ["COPES.json"]},
    "atomic": {"train": ["v4_atomic_trn.csv", "train.tsv"], "dev": ["v4_atomic_dev.csv"]},
    "ecare": {"train": ["train.jsonl"], "dev": ["dev.jsonl"]},
    "arct": {
        "train": ["train-full.txt"],
        "dev": ["dev-full.txt"],
        "test": ["test-full.txt"],
        "adversarial_train": ["adversarial/train-adv-negated.csv"],
        "adversarial_dev": ["adversarial/dev-adv-negated.csv"],
    },
}
_VECTORS = ["glove.840B.300d*", "glove*", "*"]


@dataclass(frozen=True)
class Settings:
    """Only the command line and the Jsonnet bridge pass the environment as `variables`."""

    variables: Mapping[str, str]

    def get(self, name: str, default: Any = None) -> Any:
        """Unset and empty are the same."""
        value = self.variables.get(name, "").strip()
        if value and value not in _CHOICES.get(name, (value,)):
            raise UserError(f"{name} is '{value}'; expected one of {', '.join(_CHOICES[name])}")
        return value or default

    def devices(self) -> list[int]:
        text = self.get("CER_DEVICES", "")
        if text and not re.fullmatch(r"-?\d+(\s*,\s*-?\d+)*", text):
            raise UserError(
                f"CER_DEVICES is '{text}'; expected GPU numbers such as 0,1 (-1 is a CPU process)"
            )
        return [int(number) for number in text.split(",")] if text else []

    def data_folder(self) -> Path | None:
        name = self.get("CER_DATA")
        if name is None:
            return None
        folder = Path(name).expanduser().absolute()
        if not folder.is_dir():
            raise UserError(f"CER_DATA is '{name}', which is not a folder")
        return folder

    def data_file(self, corpus: str, split: str) -> str | None:
        """None without CER_DATA. A missing file is left to the reader, because an override may replace it."""
        root = self.data_folder()
        return str(corpus_file(root, corpus, split)) if root else None

    def anli_evaluation_files(self) -> list[str]:
        """What ROC must be cleared of. The dev file is named even if it is missing, so that reading stops."""
        root = self.get("CER_DATA")
        if root is None or self.get("CER_ROC") == "all":
            return []
        dev, test = (Path(root, "anli", name).expanduser() for name in ("dev.jsonl", "test.jsonl"))
        return [str(dev), str(test)] if test.is_file() else [str(dev)]

    def has_roc(self) -> bool:
        """Whether `multitask` takes ROC."""
        return self.get("CER_ROC") != "none"

    def vectors_file(self) -> str | None:
        root = None if self.get("CER_VECTORS") == "random" else self.data_folder()
        found = root and _first_found(root / "vectors", _VECTORS)
        return str(found) if found else None


def corpus_file(root: Path, corpus: str, split: str) -> Path:
    """Where a data folder has the split, or would have it. ROC is a folder of files under any names."""
    if corpus == "roc":
        return root / corpus
    names = _FILES[corpus][split]
    return _first_found(root / corpus, names) or root / corpus / names[0]


def _first_found(folder: Path, patterns: list[str]) -> Path | None:
    matches = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    notes = (".", "README", "LICEN")
    return next(
        (path for path in matches if path.is_file() and not path.name.upper().startswith(notes)), None
    )


def missing_data(path: Path, cause: str = "no such file") -> InputError:
    return InputError(path, None, "; ".join(filter(None, [cause, how_to_get(path)])))


def how_to_get(path: Path) -> str | None:
    """The commands that make a missing file, if it is named like one in a data folder."""
    path = path.absolute()
    if path.name == "roc":
        return (
            "ROCStories is behind a form, and `cer fetch roc` explains how to get it "
            "(CER_ROC=none trains multitask without it)"
        )
    for corpus, splits in _FILES.items():
        if not any(path.match(f"{corpus}/{name}") for names in splits.values() for name in names):
            continue
        if corpus == "cer":
            return f"make it with `cer mine TEXT... -o mined` and `cer dataset mined -o {path.parent}`"
        if path.parent.name == "adversarial":
            return f"get it with `cer fetch arct-adversarial --data {path.parents[2]}`"
        return f"get it with `cer fetch {corpus} --data {path.parents[1]}`"
    return None
