"""Pairs per second: CausalScorer beside sentence-transformers' CrossEncoder, on the same backbone."""

import argparse
import itertools
import random
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

from ranking_peer import Peer
from workload import BACKBONES, PROFILES, machine, print_table, untrained_causal_model, untrained_model

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.models.pairs.pair_classifier import PairClassifier
from cer_plugin.nn import kernels
from cer_plugin.nn.memory import reuse_batch_memory

ALL_PAIRS = "All ordered pairs of 100 sentences"
Pairs = list[tuple[str, str]]


def workloads(path: str) -> dict[str, Pairs]:
    pairs = [(pair.sentence1, pair.sentence2) for pair in read_pairs(path)]
    random.Random(0).shuffle(pairs)
    sentences = list(dict.fromkeys(itertools.chain(*pairs)))
    return {
        "100 queries against 200 candidates": list(itertools.product(sentences[:100], sentences[100:300])),
        ALL_PAIRS: list(itertools.permutations(sentences[:100], 2)),
        "Pairs with no sentence in common": list(zip(sentences[:512:2], sentences[1:512:2], strict=True)),
    }


def our_rate(scorer: CausalScorer, pairs: Pairs) -> float:
    scorer.score(pairs[:32])
    scorer.cache.clear()  # Tokenising and encoding are timed too.
    start = time.perf_counter()
    scorer.score(pairs)
    return len(pairs) / (time.perf_counter() - start)


def our_rate_with_stock_matmul(scorer: CausalScorer, pairs: Pairs) -> float:
    with mock.patch.object(kernels, "PREFER_ONEDNN", False):
        return our_rate(scorer, pairs)


def best_of(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """They take turns, so that a slow spell of the machine falls on all."""
    return [max(rates) for rates in zip(*([run() for run in contenders] for _ in range(rounds)), strict=True)]


def compare(
    model: Callable[[], PairClassifier], jobs: dict[str, Pairs], peer: Peer, rounds: int, int8: bool
) -> list[list[object]]:
    rows: list[list[object]] = []
    scorer = CausalScorer(model(), "cpu", progress=False)
    setting = peer.best_setting(jobs[ALL_PAIRS], ["torch_fp32"])
    for name, pairs in jobs.items():
        ours, theirs = partial(our_rate, scorer, pairs), partial(peer.rate, *setting, pairs)
        control = [partial(our_rate_with_stock_matmul, scorer, pairs)] if kernels.PREFER_ONEDNN else []
        fast, slow, *stock = best_of(rounds, ours, theirs, *control)
        with_stock = f"{stock[0] / slow:.2f}" if stock else ""
        rows.append([name, round(fast), round(slow), setting, f"{fast / slow:.2f}", with_stock])
    if not int8:
        return rows

    scorer = CausalScorer(model(), "cpu", "int8", progress=False)
    setting = peer.best_setting(jobs[ALL_PAIRS])
    for name, pairs in jobs.items():
        fast, slow = best_of(rounds, partial(our_rate, scorer, pairs), partial(peer.rate, *setting, pairs))
        rows.append([f"{name}, int8", round(fast), round(slow), setting, f"{fast / slow:.2f}", ""])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="e-CARE's dev.jsonl")
    parser.add_argument("--peer-python", required=True, help="has benchmarks/peer-requirements.txt installed")
    parser.add_argument("--backbone", choices=BACKBONES, action="append")
    parser.add_argument("--causal", choices=PROFILES, action="append", help="time this profile, not bert_mul")
    parser.add_argument("--no-int8", action="store_true")
    parser.add_argument("--sample", type=int, default=256, help="pairs of each job that the peer is timed on")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    reuse_batch_memory()  # As `cer rank` does.
    jobs = workloads(arguments.pairs)
    backbones, build = (
        (PROFILES, untrained_causal_model) if arguments.causal else (BACKBONES, untrained_model)
    )
    for name in arguments.causal or arguments.backbone or BACKBONES:
        with Peer(arguments.peer_python, backbones[name], arguments.sample) as peer:
            rows = compare(
                partial(build, backbones[name]), jobs, peer, arguments.rounds, not arguments.no_int8
            )
        print(f"\n{name}; sentence-transformers {peer.version}; {machine()}\n")
        print_table(["Job", "Ours", "Theirs", "Its best setting", "Ratio", "Ratio with stock matmul"], rows)


if __name__ == "__main__":
    main()
