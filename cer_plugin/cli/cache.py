"""Encode candidates into a file that `cer rank --cache` searches."""

import argparse
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.cli.reading import add_reading_arguments, read_options
from cer_plugin.errors import InputError

if TYPE_CHECKING:
    from cer_plugin.files.sentence_lists import Listed
    from cer_plugin.scoring.scorer import CausalScorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "inputs", metavar="FILE", nargs="+", help="one sentence a line, or a table; - for standard input"
    )
    parser.add_argument(
        "-o", "--output", metavar="CACHE", type=Path, required=True, help="it is made, or added to"
    )
    parser.add_argument("--column", help="the table's column of candidates (default: text or sentence)")
    parser.add_argument(
        "--embeddings-only",
        action="store_true",
        help="a far smaller file, with which each query has to encode its shortlist",
    )
    add_scorer_options(parser)
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    for source in arguments.inputs:
        if source != "-" and not Path(source).exists():
            raise InputError(source, None, "no such file")
    scorer, output = load_scorer(arguments, cache_megabytes=0), arguments.output
    # Another model's file is an error here, since the user means to add to it.
    before = len(scorer.load_cache(output)) if output.exists() and output.stat().st_size else 0
    for source in arguments.inputs:
        _add(scorer, source, arguments)
    count = len(scorer.load_cache(output))
    print(f"Added {count - before:,} candidates to {output}, which holds {count:,}")


def _add(scorer: "CausalScorer", source: str, arguments: argparse.Namespace) -> None:
    from cer_plugin.files.sentence_lists import read_sentences
    from cer_plugin.nn.tokenizer import too_long
    from cer_plugin.scoring.cache_building import STEP
    from cer_plugin.scoring.inputs import TextTooLongError

    recent_lines: deque[tuple[int, int]] = deque(maxlen=STEP)

    def rows() -> Iterator["Listed"]:
        for index, row in enumerate(read_sentences(source, arguments.column, read_options(arguments))):
            recent_lines.append((index, row.line))
            yield row

    try:
        scorer.save_cache(arguments.output, rows(), states=not arguments.embeddings_only)
    except TextTooLongError as error:
        cause = too_long("this candidate", error.fault, "--truncate")
        raise InputError(source, dict(recent_lines)[error.index], cause) from None
