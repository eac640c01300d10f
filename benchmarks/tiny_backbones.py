"""Randomly initialised backbones over the bundled sample's words, so that nothing is downloaded."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers

from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.connective.masked_word import CONNECTIVES
from cer_plugin.nn.tokenizer import split_words

SAMPLE = Path(__file__).parents[1] / "training_config" / "sample"
# The wide spread makes the answers differ from pair to pair, so that a wrong one shows.
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "intermediate_size": 48,
    "initializer_range": 0.2,
}
NLI = {"id2label": dict(enumerate(["contradiction", "entailment", "neutral"]))}
_DEBERTA = {
    "relative_attention": True,
    "position_buckets": 32,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "pooler_hidden_size": 32,
}
_MODERNBERT = {
    "local_attention": 8,
    **{f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")},
}
_KINDS = {
    "bert": ("bert", "AutoModel", {}),
    "mpnet": ("mpnet", "AutoModel", {}),
    "masked": ("roberta", "AutoModelForMaskedLM", {"pad_token_id": 0}),
    "nli": ("bert", "AutoModelForSequenceClassification", NLI),
    "deberta": ("deberta-v2", "AutoModelForSequenceClassification", NLI | _DEBERTA),
    "deberta_v3": ("deberta-v2", "AutoModel", _DEBERTA | {"position_biased_input": False}),
    "modernbert": ("modernbert", "AutoModel", _MODERNBERT),
}


@cache
def sample_sentences() -> list[str]:
    pairs = read_pairs(SAMPLE / "pairs" / "train.jsonl")
    return list(dict.fromkeys(text for pair in pairs for text in (pair.sentence1, pair.sentence2)))


@cache
def _tokenizer() -> Any:
    """Of whole words, because a trained one differs from run to run."""
    text = " ".join(file.read_text(encoding="utf-8") for file in SAMPLE.glob("*/*"))
    words = sorted(set(split_words(" ".join([text, *CONNECTIVES]))))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    return transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)})


def save_backbone(kind: str, folder: Path, shape: dict[str, Any] = TINY) -> Path:
    family, auto_class, settings = _KINDS[kind]
    config = transformers.AutoConfig.for_model(family, vocab_size=len(_tokenizer()), **shape, **settings)
    torch.manual_seed(0)
    getattr(transformers, auto_class).from_config(config).save_pretrained(folder)
    _tokenizer().save_pretrained(folder)
    return folder
