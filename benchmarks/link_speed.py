"""Finding stated links against parsing every sentence with spaCy, and the same at ten times the text.

    python benchmarks/link_speed.py INPUT... [--megabytes MB]

Both get the same documents, up to that many characters, on one thread and with their models loaded. The
extractor's time includes cleaning the text. The parser is spared that, and runs without the entity recogniser
and the lemmatiser. It runs twice: as spaCy loads it, and with the faster matrix product that the extractor
uses. Exits with 1 if the first ratio is below its target.
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cer_plugin import CausalExtractor
from cer_plugin.corpus.mining.inputs import find_inputs
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.links.tagger import MODEL

TARGET = 3
WARM_UP = "Because the drain, a pipe, was blocked, water rose. This caused a flood, due to rain."


def pieces(inputs: Sequence[str], characters: float) -> Iterator[Document]:
    for file in find_inputs(inputs, Path(os.devnull)):
        for document in read_documents(file.path, ReadingLog()):
            for piece in document.pieces():
                yield piece
                characters -= len(piece.text)
                if characters <= 0:
                    return


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def extract(documents: Sequence[Document]) -> float:
    """Prints the cost, and returns its seconds."""
    extractor = CausalExtractor.load(stated_only=True)
    extractor.extract(WARM_UP)
    seconds = cpu_seconds(lambda: sum(len(extractor.extract_document(one)) for one in documents))
    megabytes = sum(len(one.text) for one in documents) / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    print(f"links: {megabytes:.2f} MB in {seconds:.1f} s, {megabytes / seconds:.3f} MB/s, peak {peak:.0f} MB")
    return seconds


def parse(documents: Sequence[Document]) -> Iterator[tuple[str, float]]:
    import spacy
    from thinc.api import NumpyOps

    paragraphs = [line for one in documents for prose in one.prose() for line in prose.text.splitlines()]
    parser = spacy.load(MODEL, enable=["tok2vec", "tagger", "parser"])
    for name in ("spaCy", "spaCy with NumPy's matrix product"):
        parser(WARM_UP)
        yield name, cpu_seconds(lambda: sum(1 for _ in parser.pipe(paragraphs, batch_size=32)))
        for _, component in parser.pipeline:
            for layer in component.model.walk():
                layer.ops = NumpyOps(use_blis=False)


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("inputs", nargs="+")
    options.add_argument("--megabytes", type=float, default=0.5)
    arguments = options.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

    documents = list(pieces(arguments.inputs, arguments.megabytes * 1e6))
    seconds = extract(documents)
    if len(more := list(pieces(arguments.inputs, arguments.megabytes * 1e7))) > len(documents):
        extract(more)
    ratios = []
    for name, parsing in parse(documents):
        ratios.append(parsing / seconds)
        print(f"{name}: {parsing:.1f} s, which is {ratios[-1]:.1f} times as long")
    return int(ratios[0] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
