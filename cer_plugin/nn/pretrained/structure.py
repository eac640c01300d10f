"""A Hugging Face model's config and tokenizer, as stored beside our own file of its weights."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from cer_plugin.files.outputs import open_atomic

_CONFIG, _TOKENIZER = "hugging_face.json", "tokenizer.json"


def write_structure(folder: Path, config: Any, pieces: Tokenizer) -> None:
    for name, text in ((_CONFIG, config.to_json_string()), (_TOKENIZER, pieces.to_str())):
        with open_atomic(folder / name) as file:
            file.write(text)


def read_structure(folder: Path) -> tuple[Any, Tokenizer]:
    from transformers import AutoConfig

    config = AutoConfig.for_model(**json.loads((folder / _CONFIG).read_bytes()))
    return config, Tokenizer.from_str((folder / _TOKENIZER).read_text(encoding="utf-8"))
