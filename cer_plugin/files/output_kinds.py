"""How each kind of result begins, so that a rerun replaces its own output and nobody else's file."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.errors import InputError
from cer_plugin.files.header import Layout
from cer_plugin.files.table_writer import is_flat
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike
from cer_plugin.records import LABELS


@dataclass(frozen=True)
class OutputKind:
    name: str
    start: bytes

    def refuse_other_file(self, output: PathLike) -> None:
        path = Path(output)
        if not path.is_file() or str(path).startswith(("/dev/std", "/dev/fd/")):
            return
        with path.open("rb") as file:
            start = file.read(2**20)
        if start.strip() and not re.match(self.start, start):
            cause = f"exists, and does not hold {self.name}; remove it, or choose another output"
            raise InputError(output, None, cause)


PREDICTIONS = OutputKind(
    "predictions",
    rb'\{.*"(probabilities|probs|logits)": '
    rb'|\{(?=.*"(?i:text)": ).*"links": \[(\]|\{"cause": .*\])\}\n'
    # A row that could not be answered, and a batch from `allennlp evaluate`. A user's log has neither form.
    rb'|\{.*"(sentence2|warrant1|hyp2|hypothesis2|choice2|a2)": .*"error": |\{(?=.*": \[).*"loss": ',
)
METRICS = OutputKind("metrics", rb'\{\n((  .*\n)*  "loss": |(  ".*": [-\w.+]+,?\n)+\}\Z)')
ARCT_SUBMISSION = OutputKind("a submission", rb"(\S+ [01]\n)+\Z")
ANLI_SUBMISSION = OutputKind("a submission", rb"([12]\n)+\Z")


def refuse_other_than_scores(output: PathLike) -> None:
    """For `cer score`, which also writes tables. Those are known by their columns."""
    scores = Layout((*LABELS, "truncated"))
    if is_flat(output) and Path(output).is_file():
        with suppress(InputError):
            if next(read_rows(output, [scores])).count_of(scores.columns) == len(scores.columns):
                return
    PREDICTIONS.refuse_other_file(output)


def predictions_like(line: str) -> OutputKind:
    """Another package's predictor chooses its own keys, so its earlier output is known by having them all."""
    try:
        keys = json.loads(line).keys()
    except (ValueError, AttributeError):
        keys = ()
    has_each = b"".join(rb"(?=.*%b: )" % re.escape(json.dumps(key).encode()) for key in keys)
    return OutputKind(PREDICTIONS.name, PREDICTIONS.start + b"|" + has_each) if keys else PREDICTIONS
