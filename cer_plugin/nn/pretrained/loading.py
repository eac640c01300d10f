"""The one loader of Hugging Face models. transformers is slow to import, and archives do not need it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Tokenizer

from cer_plugin.errors import UserError


@dataclass(frozen=True)
class Checkpoint:
    model: Any
    tokenizer: Any
    new_weights: frozenset[str]
    """Those of the head that the files did not hold, and which are therefore random."""

    @property
    def pieces(self) -> Tokenizer:
        return self.tokenizer.backend_tokenizer


def load_config(name: str) -> Any:
    from transformers import AutoConfig

    with _plain_errors(name):
        return AutoConfig.from_pretrained(name)


def load_checkpoint(name: str, auto_class: str = "AutoModel", **options: Any) -> Checkpoint:
    """`name` is a model on the hub or a folder, and `auto_class` is the name of a class in transformers."""
    import transformers

    with _plain_errors(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError(
            f"the backbone '{name}' needs the Python-only {type(tokenizer).__name__}, which an archive "
            "cannot hold; choose a model whose tokenizer runs in the tokenizers library"
        )
    with _plain_errors(name):
        model, report = getattr(transformers, auto_class).from_pretrained(
            name, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True, **options
        )
    unloaded = frozenset({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if missing := sorted(key for key in unloaded if key.startswith(body) and "pooler." not in key):
        raise UserError(f"the backbone '{name}' lacks {len(missing)} weights, such as {missing[0]}")
    if tokenizer.backend_tokenizer.get_vocab_size() <= len(tokenizer.all_special_ids):
        raise UserError(f"the backbone '{name}' has no tokenizer files")
    return Checkpoint(model, tokenizer, unloaded)


def window_of(model: Any) -> int:
    """The most tokens that the model reads. RoBERTa's positions start after the padding token's."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return model.config.max_position_embeddings - (0 if padding is None else padding + 1)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    """Gives one message for a failure, and hides the report about the heads that are left unused."""
    reporter, thread = logging.getLogger("transformers.modeling_utils"), threading.get_ident()

    def is_from_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    reporter.addFilter(is_from_another_thread)
    try:
        yield
    except Exception as error:  # The hub, its HTTP client and safetensors share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"cannot load the backbone '{name}' from a folder, the cache or the model hub: {reason}"
        ) from error
    finally:
        reporter.removeFilter(is_from_another_thread)
