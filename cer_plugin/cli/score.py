"""Say whether one sentence causes the other, for two sentences or for a file of pairs."""

import argparse
import itertools
import json
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.errors import UserError
from cer_plugin.records import CAUSE, EFFECT, NO_RELATION, Pair

_MEANINGS = {
    CAUSE: "the first sentence causes the second",
    EFFECT: "the second sentence causes the first",
    NO_RELATION: "neither sentence causes the other",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sentence1", metavar="SENTENCE1", nargs="?")
    add("sentence2", metavar="SENTENCE2", nargs="?")
    add("--model", metavar="MODEL", default="base", help=f"{MODEL_HELP} (default: base)")
    add("--json", action="store_true", help="print the row that `allennlp predict` would")
    add("--input", metavar="FILE", help="pairs to score, in place of the sentences; - for standard input")
    add("-o", "--output", metavar="FILE", help="JSON Lines, a row for each pair (default: standard output)")
    add_scorer_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from cer_plugin.files.output_kinds import PREDICTIONS
    from cer_plugin.files.outputs import open_atomic, refuse_overwriting

    pairs = _pairs(arguments)
    if arguments.output:
        refuse_overwriting(arguments.output, [arguments.input] if arguments.input else [])
        PREDICTIONS.refuse_other_file(arguments.output)
    with open_atomic(arguments.output) if arguments.output else nullcontext(sys.stdout) as output:
        # A file's sentences seldom recur, and keeping them would make memory grow with the rows.
        scorer = load_scorer(arguments, cache_megabytes=0)

        from cer_plugin.scoring.rows import RowErrors, score_rows

        errors = RowErrors(arguments.input, truncate=arguments.truncate)
        rows = score_rows(scorer, pairs, errors)
        as_json = arguments.json or arguments.input or arguments.output
        for row in tqdm(rows, unit="row", delay=3, leave=False, disable=not arguments.output):
            print(json.dumps(row) if as_json else _in_words(row), file=output)
    errors.finish()


def _pairs(arguments: argparse.Namespace) -> Iterable[Pair]:
    """The first is read at once, so that a wrong file is named before the model is loaded."""
    from cer_plugin.files.row import text_fault
    from cer_plugin.formats.pair_files import read_unlabelled_pairs

    sentences = [text for text in (arguments.sentence1, arguments.sentence2) if text is not None]
    if len(sentences) != (2 if arguments.input is None else 0):
        raise UserError("give either two sentences, each in quotes, or --input FILE")
    if arguments.input is not None:
        pairs = read_unlabelled_pairs(arguments.input)
        return itertools.chain([next(pairs)], pairs)
    for number, text in enumerate(sentences, 1):
        if fault := text_fault(text):
            raise UserError(f"sentence {number} {fault}")
    return [Pair(*(text.strip() for text in sentences))]


def _in_words(row: dict[str, Any]) -> str:
    verdict = f"{row['label']}: {_MEANINGS[row['label']]}{' (the text was truncated)' * row['truncated']}"
    return "\n".join(
        [verdict, *(f"  {label:<11} {share:.3f}" for label, share in row["probabilities"].items())]
    )
