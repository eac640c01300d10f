"""Memory, time and recall as a cache file grows to a million candidates. It needs Linux.

python -m benchmarks.ranking_scale fast runs/ranking_cache.db

Nothing is encoded: each vector is a random blend of two in the given file, which `ranking_cache` made.
The files hold embeddings only, so a query's time includes encoding its shortlist. They are kept.
"""

import argparse
import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.ranking_cache import SHORTLIST, recall, stored_vectors
from cer_plugin import CausalScorer
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.cache_building import STEP
from cer_plugin.scoring.cache_file import NO_STATES, CacheFile
from cer_plugin.scoring.compact import Vectors


def fill(file: CacheFile, size: int, texts: list[str], real: Vectors) -> None:
    for start in range(len(file), size, STEP):
        draw, count = np.random.default_rng(start), min(STEP, size - start)
        main, other = draw.integers(len(real), size=(2, count))
        vectors = real[main] + draw.uniform(0.2, 1, (count, 1)).astype(np.float32) * real[other]
        names = (f"{texts[place]} {start + offset}" for offset, place in enumerate(main))
        file.add([], dict(zip(names, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True)))


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text("ascii"))[0]) / 1024


def query_alone(model: str, path: Path, limit: int, queries: list[str]) -> tuple[float, float, float]:
    """The first and the median query's CPU milliseconds, and how far memory rose above the model's own."""
    reuse_batch_memory()
    scorer = CausalScorer.load(model, "cpu", cache_megabytes=limit)
    file, spent = scorer.load_cache(path), []
    scorer.rank(queries[0], queries)
    Path("/proc/self/clear_refs").write_text("5", "ascii")  # Starts this process's peak afresh.
    before = megabytes("VmRSS")
    for query in queries:
        start = time.process_time()
        scorer.rank(query, file, shortlist=SHORTLIST)
        spent.append(1000 * (time.process_time() - start))
    return spent[0], statistics.median(spent[1:]), megabytes("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--limits", type=int, nargs="+", default=[512, 64], help="cache_megabytes")
    arguments = parser.parse_args()
    scorer = CausalScorer.load(arguments.model, "cpu")
    source, width = scorer.load_cache(arguments.cache), scorer._nearest.embedder.width
    texts, real, rows = source.texts(), stored_vectors(source, width), []
    queries, texts, real = texts[:30], texts[30:], real[30:]
    for size in arguments.sizes:
        path = arguments.cache.with_suffix(f".{size}.db")
        fill(file := CacheFile.open_or_create(path, source.fingerprint, NO_STATES, size), size, texts, real)
        found = f"{recall(scorer, file, stored_vectors(file, width), queries):.2%}"
        for limit in arguments.limits:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                figures = process.submit(query_alone, arguments.model, path, limit, queries[:8]).result()
            rows.append([size, path.stat().st_size / 1e6, found, limit, *figures])
    header = ["Candidates", "File, MB", "Recall", "Limit, MB", "First, ms", "Median, ms", "Memory added, MB"]
    print(tabulate(rows, header, "pipe", ".0f", ","))


if __name__ == "__main__":
    main()
