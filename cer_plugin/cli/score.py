"""Say whether one sentence causes the other, for two sentences or for a file of pairs."""

import argparse
import itertools
import json
from collections.abc import Iterable
from typing import Any

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.cli.reading import add_reading_arguments, read_options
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
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".jsonl, .csv, .tsv, .xlsx or .parquet (default: standard output)",
    )
    add_scorer_options(parser)
    add_reading_arguments(parser, pairs=True)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from cer_plugin.files.output_kinds import refuse_other_than_scores
    from cer_plugin.files.outputs import refuse_overwriting
    from cer_plugin.files.table_writer import is_flat, write_table

    pairs, output = _pairs(arguments), arguments.output
    if output:
        refuse_overwriting(output, [arguments.input] if arguments.input else [])
        refuse_other_than_scores(output)
    # A file's sentences seldom recur, and keeping them would make memory grow with the rows.
    scorer = load_scorer(arguments, cache_megabytes=0)

    from cer_plugin.scoring.rows import RowErrors, flattened, score_rows

    errors = RowErrors(arguments.input, truncate=arguments.truncate)
    rows = score_rows(scorer, pairs, errors)
    if output:
        shown = tqdm(rows, unit="row", delay=3, leave=False)
        write_table(output, map(flattened, shown) if is_flat(output) else shown)
    else:
        for row in rows:
            print(json.dumps(row) if arguments.json or arguments.input else _in_words(row))
    errors.finish()


def _pairs(arguments: argparse.Namespace) -> Iterable[Pair]:
    """The first is read at once, so that a wrong file is named before the model is loaded."""
    from cer_plugin.files.row import text_fault
    from cer_plugin.formats.pair_files import read_unlabelled_pairs

    sentences = [text for text in (arguments.sentence1, arguments.sentence2) if text is not None]
    if len(sentences) != (2 if arguments.input is None else 0):
        raise UserError("give either two sentences, each in quotes, or --input FILE")
    if arguments.input is not None:
        pairs = read_unlabelled_pairs(arguments.input, read_options(arguments))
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
