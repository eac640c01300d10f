"""Pairs per second on a device: CausalScorer beside Hugging Face's cross-encoder on the same backbone."""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tiny_backbones import sample_sentences, save_backbone
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from workload import untrained_model

from cer_plugin import CausalScorer
from cer_plugin.scoring.precision import has_bf16

HEADER = ["Job", "Pairs", "Backbone", "Precision", "Ours a second", "Cross-encoder's", "Its batch", "Ratio"]
Pairs = list[tuple[str, str]]

_SMALL = {"hidden_size": 64, "num_hidden_layers": 4, "num_attention_heads": 4, "intermediate_size": 256}
# The backbone's name and shape, the number of sentences, and the cross-encoder's batch sizes.
_SIZES: dict[str, tuple[str, dict[str, int], int, tuple[int, ...]]] = {
    "cuda": ("BERT-base's shape", {}, 100, (128, 512, 2048)),
    "cpu": ("4 layers of width 64", _SMALL, 16, (32, 128)),
}


def throughput_rows(device: torch.device, folder: Path) -> Iterator[list[object]]:
    """The weights are random, which changes no timing. Both sides tokenise, and start with no cache."""
    name, shape, count, batch_sizes = _SIZES[device.type]
    backbone = str(save_backbone("nli", folder / "throughput", shape))
    sentences = sample_sentences()
    jobs = {
        "All ordered pairs": list(itertools.permutations(sentences[:count], 2)),
        "No sentence in common": list(zip(sentences[::2], sentences[1::2], strict=False))[: 8 * count],
    }
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    for precision, dtype in {"fp32": torch.float32, "bf16": torch.bfloat16}.items():
        if precision == "bf16" and not has_bf16(device):
            continue
        scorer = CausalScorer(untrained_model(backbone), device, precision, progress=False)
        peer = AutoModelForSequenceClassification.from_pretrained(backbone, dtype=dtype)
        cross_encode = partial(_cross_encode, peer.to(device).eval(), tokenizer)
        for job, pairs in jobs.items():
            ours = _rate(partial(_score_anew, scorer), pairs)
            theirs, size = max((_rate(partial(cross_encode, size), pairs), size) for size in batch_sizes)
            yield [job, len(pairs), name, precision, round(ours), round(theirs), size, f"{ours / theirs:.2f}"]


def _score_anew(scorer: CausalScorer, pairs: Pairs) -> None:
    scorer.cache.clear()
    scorer.score(pairs)


@torch.inference_mode()
def _cross_encode(model: Any, tokenizer: Any, batch_size: int, pairs: Pairs) -> None:
    ordered = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]))
    batches = (ordered[start : start + batch_size] for start in range(0, len(ordered), batch_size))
    inputs = (tokenizer(batch, padding=True, return_tensors="pt").to(model.device) for batch in batches)
    torch.cat([model(**batch).logits for batch in inputs]).float().softmax(1).cpu()


def _rate(run: Callable[[Pairs], None], pairs: Pairs) -> float:
    """The better of two, because the first warms the device up. Both sides end by reading their result."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        run(pairs)
        seconds.append(time.perf_counter() - start)
    return len(pairs) / min(seconds)
