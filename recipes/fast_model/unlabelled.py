"""Pairs for the teacher to answer: mined ones, neighbours in a text, and neighbours by cosine."""

import heapq
import itertools
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch

from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.links.sentences import sentence_starts
from cer_plugin.records import Pair, sentence_key
from cer_plugin.scoring.ready.loading import load_embedder

# The teacher's time grows with the length.
_MOST_WORDS = 16
_LEAST_WORDS = 4
_STATEMENT = re.compile(r"(?!(?:But|However|And|Yet|Or|Nor)\b)[A-Z][^\"“”_\[\]()|*;:]*[a-z0-9]\.")
_PARAGRAPHS_PER_FILE = 600
_NEAREST = 4
_QUERIES_PER_STEP = 1024


def is_short(pair: Pair) -> bool:
    return all(_LEAST_WORDS <= len(text.split()) <= _MOST_WORDS for text in (pair.sentence1, pair.sentence2))


def text_neighbours(folder: Path, count: int) -> list[Pair]:
    """Sentences that follow each other in a paragraph, drawn at random from the folder's files."""
    generator = random.Random(0)
    pairs = (
        Pair(first, second, source="text_neighbours")
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        for paragraph in itertools.islice(_paragraphs(file), _PARAGRAPHS_PER_FILE)
        for first, second in itertools.pairwise(_sentences(paragraph))
        if _STATEMENT.fullmatch(first) and _STATEMENT.fullmatch(second)
    )
    return heapq.nsmallest(count, filter(is_short, pairs), key=lambda _: generator.random())


def _paragraphs(file: Path) -> Iterator[str]:
    log = ReadingLog()
    for document in read_documents(file, log):
        for piece in document.prose():
            yield from piece.text.splitlines()
    for fault in itertools.chain(*log.faults.values()):
        raise SystemExit(f"error: {fault}")


def _sentences(paragraph: str) -> Iterable[str]:
    edges = [0, *sentence_starts(paragraph, 0, len(paragraph)), len(paragraph)]
    return (paragraph[start:end].strip() for start, end in itertools.pairwise(edges))


@torch.inference_mode()
def cosine_neighbours(causal: Sequence[Pair]) -> list[Pair]:
    """Each cause with one of the other pairs' effects that are nearest to it, as a shortlist would hold."""
    embedder, generator = load_embedder(), random.Random(0)
    causes, effects = zip(*(pair.cause_and_effect for pair in causal), strict=True)
    vectors = embedder.embed(effects)
    nearest = torch.cat(
        [
            (some @ vectors.T).topk(_NEAREST).indices
            for some in embedder.embed(causes).split(_QUERIES_PER_STEP)
        ]
    )
    pairs = []
    for cause, effect, places in zip(causes, effects, nearest.tolist(), strict=True):
        own = {sentence_key(cause), sentence_key(effect)}
        if others := [effects[place] for place in places if sentence_key(effects[place]) not in own]:
            pairs.append(Pair(cause, generator.choice(others), source="cosine_neighbours"))
    return pairs
