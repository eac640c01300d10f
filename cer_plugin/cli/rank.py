"""Rank candidate sentences as causes or effects of a text."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from cer_plugin.errors import UserError

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", metavar="ARCHIVE", help="a trained pair model")
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument(
        "--candidates", metavar="FILE", required=True, help="one sentence a line; - for standard input"
    )
    parser.add_argument(
        "--relation",
        choices=("cause", "effect"),
        default="effect",
        help="what the candidates are to TEXT (default: effect)",
    )
    parser.add_argument("--top", metavar="K", type=int, help="print only the best K (default: all)")
    parser.add_argument("--json", action="store_true", help="print JSON Lines: index, line, text and score")
    parser.add_argument(
        "--cache", metavar="FILE", type=Path, help="keep the encoded candidates here for the next query"
    )
    parser.add_argument("--precision", choices=("fp32", "bf16", "int8"), default="fp32")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.files.sentence_lists import read_sentences

    if arguments.top is not None and arguments.top < 1:
        raise UserError("--top must be at least 1")
    lines, candidates = zip(*read_sentences(arguments.candidates), strict=True)

    from cer_plugin.scoring.scorer import CausalScorer  # After the checks above, as it takes seconds.

    scorer = CausalScorer.load(arguments.archive, arguments.device, arguments.precision)
    if arguments.cache:
        _use_cache(scorer, arguments.cache, candidates)
    for item in scorer.rank(arguments.text, candidates, arguments.relation, arguments.top):
        if arguments.json:
            print(json.dumps({**asdict(item), "line": lines[item.index]}))
        else:
            print(f"{item.score:.3f}\t{_printable(item.text)}")


def _use_cache(scorer: "CausalScorer", path: Path, candidates: tuple[str, ...]) -> None:
    from cer_plugin.scoring.cache_file import StaleCacheError

    try:
        if path.exists():
            saved = scorer.load_cache(path)
            if all(candidate in saved for candidate in candidates):
                return
    except StaleCacheError as error:
        print(f"{error}; rebuilding it", file=sys.stderr)
    scorer.save_cache(path, candidates)
    scorer.load_cache(path)


def _printable(text: str) -> str:
    """Control characters in a candidate must not steer the terminal."""
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter < "\xa0" else letter for letter in text
    )
