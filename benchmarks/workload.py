"""What the scoring benchmarks share: the backbones, an untrained model on each, and the machine's name."""

import os
from collections.abc import Iterable, Sequence

import torch
from allennlp.data import Vocabulary

from cer_plugin.models.backbones import Pretrained
from cer_plugin.models.encoders import Mutual
from cer_plugin.models.pairs.pair_classifier import PairClassifier

BACKBONES = {"MiniLM": "sentence-transformers/all-MiniLM-L6-v2", "BERT-base": "google-bert/bert-base-uncased"}
PROFILES = {
    "small": "sentence-transformers/all-distilroberta-v1",
    "base": "sentence-transformers/all-mpnet-base-v2",
}


def untrained_model(backbone: str) -> PairClassifier:
    """`bert_mul` before training, which changes no shape and so no timing."""
    return PairClassifier(Vocabulary.empty(), Pretrained(backbone), Mutual(layers=2), consistent=True)


def untrained_causal_model(backbone: str) -> PairClassifier:
    """The same for `causal`."""
    encoder = Mutual(layers=1, mode="append", readout="mean")
    return PairClassifier(Vocabulary.empty(), Pretrained(backbone), encoder, consistent=True, similarity=8)


def machine() -> str:
    name = torch.cpu.get_capabilities()["cpu_name"]
    load = os.getloadavg()[0]
    return f"{name}, {torch.get_num_threads()} threads, torch {torch.__version__}, load {load:.1f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
