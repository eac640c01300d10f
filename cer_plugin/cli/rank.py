"""Rank candidate sentences as causes or effects of a text."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.cli.reading import add_reading_arguments, read_options
from cer_plugin.errors import InputError, UserError

if TYPE_CHECKING:
    from cer_plugin.files.sentence_lists import Listed
    from cer_plugin.scoring.scorer import CausalScorer, Ranked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument(
        "--candidates",
        metavar="FILE",
        help="one sentence a line, or a table; - for standard input (default: all that --cache holds)",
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
        help="score only the N nearest candidates, or all with 0 (a ready model takes 50 of a long list)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines, with a table's other columns")
    parser.add_argument(
        "--cache", metavar="FILE", type=Path, help="keep the encoded candidates here; see also `cer cache`"
    )
    parser.add_argument("--column", help="the table's column of candidates (default: text or sentence)")
    add_scorer_options(parser)
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.files.sentence_lists import read_sentences

    if arguments.top is not None and arguments.top < 1:
        raise UserError("--top must be at least 1")
    rows = []
    if arguments.candidates is not None:
        rows = list(read_sentences(arguments.candidates, arguments.column, read_options(arguments)))
    elif arguments.cache is None:
        raise UserError("give --candidates, or a --cache that holds them")
    elif not arguments.cache.exists():
        raise InputError(
            arguments.cache, None, "no such file; make it with `cer cache`, or give --candidates"
        )
    ranked = _rank(load_scorer(arguments), rows, arguments)

    from cer_plugin.scoring.inputs import make_room

    for item in ranked:
        if arguments.json:
            row = {"index": item.index, "text": item.text, "score": item.score}
            row |= {"line": rows[item.index].line} if rows else {}
            row |= {"scored": item.scored} | ({"truncated": item.truncated} if arguments.truncate else {})
            cells = rows[item.index].columns if rows else item.columns
            renamed = make_room(cells, row)
            print(json.dumps(row | {renamed.get(name, name): cell for name, cell in cells.items()}))
        else:
            marks = "\t(truncated)" * item.truncated + "\t(not scored)" * (not item.scored)
            print(f"{item.score:.3f}\t{_printable(item.text)}{marks}")


def _rank(scorer: "CausalScorer", rows: Sequence["Listed"], arguments: argparse.Namespace) -> list["Ranked"]:
    from cer_plugin.nn.tokenizer import too_long
    from cer_plugin.scoring.inputs import TextTooLongError

    try:
        if rows and arguments.cache:
            _use_cache(scorer, arguments.cache, rows)
        candidates = [row.text for row in rows] or scorer.load_cache(arguments.cache)
        return scorer.rank(
            arguments.text, candidates, arguments.relation, arguments.top, shortlist=arguments.shortlist
        )
    except TextTooLongError as error:
        if not rows:
            raise InputError(arguments.cache, None, too_long(error.item, error.fault, "--truncate")) from None
        cause = too_long("TEXT with this candidate", error.fault, "--truncate")
        raise InputError(arguments.candidates, rows[error.index].line, cause) from None


def _use_cache(scorer: "CausalScorer", path: Path, rows: Sequence["Listed"]) -> None:
    from cer_plugin.scoring.cache_file import StaleCacheError

    if not scorer.can_cache:
        print(f"this model reads each pair whole, so it has nothing to keep in {path}", file=sys.stderr)
        return
    notice = ""
    try:
        if path.exists() and path.stat().st_size:
            scorer.load_cache(path)
    except StaleCacheError as error:
        notice = f"{error}; rebuilding it\n"
    scorer.save_cache(path, rows)
    print(notice, end="", file=sys.stderr)  # Only now, since a large cache is kept, with an error.
    scorer.load_cache(path)


def _printable(text: str) -> str:
    """Control characters in a candidate must not steer the terminal."""
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter < "\xa0" else letter for letter in text
    )
