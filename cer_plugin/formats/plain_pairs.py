"""The plain file format that holds one sentence pair in each row."""

import sys

from cer_plugin.files.delimited import Layout
from cer_plugin.files.row import Row
from cer_plugin.records import LABELS, NO_COLUMNS, Pair

LAYOUT = Layout(("sentence1", "sentence2"))

_OWN_COLUMNS = {*LAYOUT.columns, "label", "document", "source", "marker", "reversed", "distractor"}
_LABELS = {label: label for label in LABELS}
_FLAGS = {"true": True, "false": False, "1": True, "0": False}


def unlabelled_pair(row: Row) -> Pair:
    """A blank sentence is kept, so that its row can be answered with an error and the others scored."""
    first, second = (
        "" if row.get(name) is None and row.count_of([name]) else row.text(name) for name in LAYOUT.columns
    )
    columns = row.as_typed(without=LAYOUT.columns) or NO_COLUMNS
    return Pair(first, second, id=row.id, columns=columns, line=row.line)


def pair_from_row(row: Row, *, keep_columns: bool = True) -> Pair:
    """A file may have no labels at all, but a label that is there must be valid."""
    return Pair(
        row.text("sentence1"),
        row.text("sentence2"),
        label=None if row.get("label") is None else row.choice("label", _LABELS),
        id=row.id,
        document=_shared(row.optional_text("document")),
        source=_shared(row.optional_text("source")),
        marker=_shared(row.optional_text("marker")),
        reversed=row.get("reversed") is not None and row.choice("reversed", _FLAGS),
        distractor=row.optional_text("distractor"),
        columns=(keep_columns and row.as_typed(without=_OWN_COLUMNS)) or NO_COLUMNS,
    )


def _shared(text: str | None) -> str | None:
    """One copy of a value that millions of rows repeat."""
    return text and sys.intern(text)
