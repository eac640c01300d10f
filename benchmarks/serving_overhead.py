"""The time that `cer serve` takes for 8 clients, against the scorer's own time for the same pairs.

python benchmarks/serving_overhead.py data/ecare/dev.jsonl

The scorer's own time is for the same calls, one after another. It is also given one call with all the pairs,
which a server cannot match when each client waits for an answer before it sends more.

The server and the clients run on the cores that this command may use, so the clients' own work counts
against the API. Each round has new pairs, so that no cache helps, and the first round only warms up.
"""

import argparse
import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import more_itertools
import numpy as np
from workload import machine, print_table

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.memory import reuse_batch_memory

Pairs = Sequence[tuple[str, str]]


@contextmanager
def running_server(model: str) -> Iterator[int]:
    command = [sys.executable, "-m", "cer_plugin.cli", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r":(\d+)/", process.stdout.readline())[1])
        finally:
            process.terminate()


def through_api(port: int, clients: int, requests: Sequence[Pairs]) -> np.ndarray:
    """Each client has one connection, and sends its next request when the last has been answered."""
    rows: list[list[list[float]]] = [[] for _ in requests]

    def client(first: int) -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for index in range(first, len(requests), clients):
                body = {"pairs": [{"sentence1": one, "sentence2": two} for one, two in requests[index]]}
                connection.request(
                    "POST", "/api/score", json.dumps(body), {"Content-Type": "application/json"}
                )
                answer = json.load(connection.getresponse())
                rows[index] = [list(row["probabilities"].values()) for row in answer["rows"]]

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return np.concatenate(rows)


def call_by_call(scorer: CausalScorer, requests: Sequence[Pairs]) -> np.ndarray:
    return np.concatenate([scorer.score(pairs) for pairs in requests])


def in_one_call(scorer: CausalScorer, requests: Sequence[Pairs]) -> np.ndarray:
    return scorer.score(itertools.chain.from_iterable(requests))


def timed(
    way: Callable[[Sequence[Pairs]], np.ndarray], requests: Sequence[Pairs]
) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    scores = way(requests)
    return time.perf_counter() - started, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="labelled pairs, in any format that `cer score` reads")
    parser.add_argument("--model", default="base")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--pairs", type=int, default=128, help="in a round")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 16], help="pairs in a request")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    pairs = iter(dict.fromkeys((pair.sentence1, pair.sentence2) for pair in read_pairs(arguments.file)))
    reuse_batch_memory()
    scorer, table = CausalScorer.load(arguments.model, progress=False, cache_megabytes=0), []
    with running_server(arguments.model) as port:
        api = partial(through_api, port, arguments.clients)
        ways = [api, partial(call_by_call, scorer), partial(in_one_call, scorer)]
        for size in arguments.sizes:
            times, difference = [], 0.0
            for count in [arguments.clients, *[arguments.pairs] * arguments.rounds]:
                requests = list(more_itertools.chunked(itertools.islice(pairs, count), size))
                if sum(map(len, requests)) < count:
                    parser.error("the file has too few pairs")
                seconds, scores = zip(*(timed(way, requests) for way in ways), strict=True)
                times.append(seconds)
                difference = max(difference, np.abs(scores[0] - scores[2]).max())
            served, *own = map(statistics.median, zip(*times[1:], strict=True))
            added = [f"{served / each - 1:+.0%}" for each in own]
            table.append([size, f"{arguments.pairs / served:.1f}", *added, f"{difference:.0e}"])
    print(f"{arguments.model}, {arguments.clients} clients, {arguments.pairs} pairs; {machine()}")
    header = [
        "Pairs in a request",
        "Pairs a second",
        "Time against the same calls",
        "Against one call for all",
    ]
    print_table([*header, "Largest difference"], table)


if __name__ == "__main__":
    main()
