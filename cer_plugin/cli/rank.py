"""Rank candidate sentences as causes or effects of a text."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.cli.reading import add_reading_arguments, read_options
from cer_plugin.errors import InputError, UserError

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument(
        "--candidates",
        metavar="FILE",
        required=True,
        help="one sentence a line, or a table; - for standard input",
    )
    parser.add_argument(
        "--relation",
        choices=("cause", "effect"),
        default="effect",
        help="what the candidates are to TEXT (default: effect)",
    )
    parser.add_argument("--top", metavar="K", type=int, help="print only the best K (default: all)")
    parser.add_argument(
        "--shortlist",
        metavar="N",
        type=int,
        help="score only the N nearest candidates, or all with 0 (a ready model takes 50 of over 200)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines, with a table's other columns")
    parser.add_argument(
        "--cache", metavar="FILE", type=Path, help="keep the encoded candidates here for the next query"
    )
    parser.add_argument("--column", help="the table's column of candidates (default: text or sentence)")
    add_scorer_options(parser)
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.files.sentence_lists import read_sentences

    if arguments.top is not None and arguments.top < 1:
        raise UserError("--top must be at least 1")
    listed = read_sentences(arguments.candidates, arguments.column, read_options(arguments))
    lines, candidates, columns = zip(*listed, strict=True)
    scorer = load_scorer(arguments)

    from cer_plugin.nn.tokenizer import too_long
    from cer_plugin.scoring.inputs import make_room
    from cer_plugin.scoring.scorer import TextTooLongError

    if arguments.cache:
        _use_cache(scorer, arguments.cache, candidates)
    try:
        ranked = scorer.rank(
            arguments.text, candidates, arguments.relation, arguments.top, shortlist=arguments.shortlist
        )
    except TextTooLongError as error:
        cause = too_long("TEXT with this candidate", error.fault, "--truncate")
        raise InputError(arguments.candidates, lines[error.index], cause) from None
    for item in ranked:
        if arguments.json:
            row = {"index": item.index, "text": item.text, "score": item.score, "line": lines[item.index]}
            row |= {"scored": item.scored} | ({"truncated": item.truncated} if arguments.truncate else {})
            cells = columns[item.index]
            renamed = make_room(cells, row)
            print(json.dumps(row | {renamed.get(name, name): cell for name, cell in cells.items()}))
        else:
            marks = "\t(truncated)" * item.truncated + "\t(not scored)" * (not item.scored)
            print(f"{item.score:.3f}\t{_printable(item.text)}{marks}")


def _use_cache(scorer: "CausalScorer", path: Path, candidates: tuple[str, ...]) -> None:
    from cer_plugin.scoring.cache_file import StaleCacheError

    if not scorer.can_cache:
        print(f"this model reads each pair whole, so it has nothing to keep in {path}", file=sys.stderr)
        return
    try:
        if path.exists() and path.stat().st_size:
            scorer.load_cache(path)
    except StaleCacheError as error:
        print(f"{error}; rebuilding it", file=sys.stderr)
    scorer.save_cache(path, candidates)
    scorer.load_cache(path)


def _printable(text: str) -> str:
    """Control characters in a candidate must not steer the terminal."""
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter < "\xa0" else letter for letter in text
    )
