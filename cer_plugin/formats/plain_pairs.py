"""The plain file format that holds one sentence pair in each row."""

import sys

from cer_plugin.files.header import Layout
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.row import ID_COLUMNS, Row, fold_name
from cer_plugin.records import CAUSE, LABELS, NO_COLUMNS, Pair

LAYOUT = Layout(("sentence1", "sentence2"), hint="--first and --second name other columns")
CAUSE_AND_EFFECT = Layout(("cause", "effect"))

_OWN_COLUMNS = {*LAYOUT.columns, "label", "document", "source", "marker", "reversed", "distractor"}
_NEVER_A_VERDICT = {*CAUSE_AND_EFFECT.columns, *_OWN_COLUMNS, *ID_COLUMNS} - {"label"}
_LABELS = {label: label for label in LABELS}
_FLAGS = {"true": True, "false": False, "1": True, "0": False}


def layouts(options: ReadOptions) -> list[Layout]:
    if options.first and options.second:
        return [Layout((options.first, options.second))]
    return [LAYOUT, CAUSE_AND_EFFECT]


def unlabelled_pair(row: Row, options: ReadOptions = NO_OPTIONS) -> Pair:
    """A blank sentence is kept, so that its row can be answered with an error and the others scored."""
    first, second = (
        "" if row.get(name) is None and row.count_of([name]) else row.text(name)
        for name in _layout_of(row, options).columns
    )
    columns = row.as_typed(without=LAYOUT.columns) or NO_COLUMNS
    return Pair(first, second, id=row.id, columns=columns, line=row.line)


def pair_from_row(row: Row, *, keep_columns: bool = True, options: ReadOptions = NO_OPTIONS) -> Pair:
    """A file may have no labels at all, but a label that is there must be valid."""
    layout = _layout_of(row, options)
    columns = None
    if keep_columns:
        columns = row.as_typed(
            without={*_OWN_COLUMNS, *layout.folded, fold_name(options.label_column or "label")}
        )
    return Pair(
        row.text(layout.columns[0]),
        row.text(layout.columns[1]),
        label=_label(row, layout, options),
        id=row.id,
        document=_shared(row.optional_text("document")),
        source=_shared(row.optional_text("source")),
        marker=_shared(row.optional_text("marker")),
        reversed=row.get("reversed") is not None and row.choice("reversed", _FLAGS),
        distractor=row.optional_text("distractor"),
        columns=columns or NO_COLUMNS,
    )


def why_unlabelled(row: Row, options: ReadOptions) -> str:
    column = options.label_column or "label"
    if row.count_of([column]):
        return f"'{column}' is empty" if row.get(column) is None else f"'{column}' is -1, a hidden label"
    return (
        f"'{column}' is missing; found {row.column_list}. "
        "Name the labels' column with --label-column, or give every row one label with --label-all"
    )


def _layout_of(row: Row, options: ReadOptions) -> Layout:
    candidates = layouts(options)
    return max(candidates, key=lambda layout: len(layout.folded & row.cells.keys()))


def _label(row: Row, layout: Layout, options: ReadOptions) -> str | None:
    column = options.label_column or "label"
    if not row.count_of([column]):
        if options.label_column or options.labels:
            raise row.error(why_unlabelled(row, options))
        # Any other column, such as "Causal?", might say that a row is no link.
        is_list_of_links = layout is CAUSE_AND_EFFECT and row.cells.keys() <= _NEVER_A_VERDICT
        return options.label_all or (CAUSE if is_list_of_links else None)
    if options.label_all:
        raise row.error("has a 'label' column, so --label-all does not apply")
    meanings = {**options.labels, **_LABELS} if options.labels else _LABELS
    if row.get(column) is None or not (row.has_label(column) or "-1" in meanings):
        return None
    return row.choice(column, meanings, hint="; --labels says what others mean")


def _shared(text: str | None) -> str | None:
    """One copy of a value that millions of rows repeat."""
    return text and sys.intern(text)
