"""One query against a cache file of real sentences, beside a cosine search with its query encoding.

python -m benchmarks.ranking_cache fast data/ecare/train.jsonl data/ecare/dev.jsonl data/atomic/train.tsv

The file is kept, so a second run, or one after a kill, does not encode its candidates again.
"""

import argparse
import itertools
import random
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import more_itertools
import numpy as np
import torch
from tabulate import tabulate
from transformers import AutoModel, AutoTokenizer

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.cache_file import CacheFile
from cer_plugin.scoring.compact import Vectors, expand

COSINE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SHORTLIST, TOP, ROUNDS = 50, 10, 5


def distinct_sentences(files: Iterable[str], count: int) -> list[str]:
    pairs = (pair for file in files for pair in read_pairs(file))
    texts = (text for pair in pairs for text in (pair.sentence1, pair.sentence2, pair.distractor) if text)
    sentences = list(itertools.islice(more_itertools.unique_everseen(texts), count))
    if len(sentences) < count:
        raise SystemExit(f"the files hold {len(sentences):,} distinct sentences, and {count:,} are needed")
    random.Random(0).shuffle(sentences)
    return sentences


def stored_vectors(file: CacheFile, width: int) -> Vectors:
    steps = more_itertools.chunked(range(len(file)), 4096)
    return np.concatenate([expand(b"".join(row for _, row in file.candidates(ids)), width) for ids in steps])


def recall(scorer: CausalScorer, file: CacheFile, vectors: Vectors, queries: Sequence[str]) -> float:
    """The share of the shortlists that exact search would also take. One that ties with its last counts."""
    with torch.inference_mode():
        cosines = scorer._nearest.embedder.embed(queries) @ vectors.T
    last = np.partition(cosines, -SHORTLIST)[:, -SHORTLIST]
    found = [[item.index for item in scorer.rank(query, file, shortlist=SHORTLIST)] for query in queries]
    return float((np.take_along_axis(cosines, np.array(found), 1) >= last[:, None] - 1e-6).mean())


def cosine_searches(vectors: Vectors) -> dict[str, Callable[[str], object]]:
    """Over vectors in memory, with none of the overhead of sentence-transformers."""
    tokenizer, model = AutoTokenizer.from_pretrained(COSINE_MODEL), AutoModel.from_pretrained(COSINE_MODEL)

    @torch.inference_mode()
    def encode(query: str) -> torch.Tensor:
        return model(**tokenizer(query, return_tensors="pt")).last_hidden_state[0].mean(0)

    return {
        "Cosine, torch": lambda query: (torch.from_numpy(vectors) @ encode(query)).topk(TOP),
        "Cosine, NumPy": lambda query: np.argpartition(vectors @ encode(query).numpy(), -TOP)[-TOP:],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("pairs", nargs="+", help="pair files, whose sentences are the candidates and queries")
    parser.add_argument("--candidates", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=50, help="for each line of the table")
    parser.add_argument("--cache", type=Path, default=Path("runs/ranking_cache.db"))
    parser.add_argument("--clock", choices=("perf_counter", "process_time"), default="perf_counter")
    arguments = parser.parse_args()
    reuse_batch_memory()  # As `cer rank` does.
    now, each = getattr(time, arguments.clock), arguments.queries
    sentences = distinct_sentences(arguments.pairs, arguments.candidates + 1000)
    candidates, queries = sentences[1000:], sentences[:1000]
    scorer, with_list = (CausalScorer.load(arguments.model, "cpu") for _ in range(2))
    start = now()
    scorer.save_cache(arguments.cache, candidates)
    print(f"Built or checked in {now() - start:.0f} s, on {torch.get_num_threads()} threads")
    scorer.cache.clear()
    file = scorer.load_cache(arguments.cache)
    with_list.load_cache(arguments.cache)
    if len(file) != len(candidates):
        raise SystemExit(f"{arguments.cache} holds other candidates too; choose another --cache")
    vectors = stored_vectors(file, scorer._nearest.embedder.width)
    jobs = {
        "Ours, given the file": lambda query: scorer.rank(query, file, top_k=TOP),
        "Ours, given the list": lambda query: with_list.rank(query, candidates, top_k=TOP),
        **cosine_searches(vectors),
    }
    fresh, times = itertools.cycle(queries), {name: [] for name in jobs}
    for count in [1, *[each // ROUNDS] * ROUNDS]:  # They take turns, on the same new queries.
        asked = list(itertools.islice(fresh, count))
        for (name, job), query in itertools.product(jobs.items(), asked):
            start = now()
            job(query)
            times[name].append(1000 * (now() - start))
    medians = {name: statistics.median(spent[1:]) for name, spent in times.items()}
    cosine = min(medians[name] for name in medians if name.startswith("Cosine"))
    rows = [[name, times[name][0], median, median / cosine] for name, median in medians.items()]
    header = [f"{len(file):,} candidates", "First query, ms", "Median, ms", "Times the quicker cosine"]
    print(tabulate(rows, header, "pipe", ("", ".0f", ".1f", ".2f")))
    print(f"Recall of the nearest {SHORTLIST}: {recall(scorer, file, vectors, queries[-2 * each :]):.2%}")
    print(f"The file takes {arguments.cache.stat().st_size / len(file):,.0f} bytes for a candidate")


if __name__ == "__main__":
    main()
