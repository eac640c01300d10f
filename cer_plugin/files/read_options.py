"""What a user can say about a file that its content does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cer_plugin.errors import UserError
from cer_plugin.files.row import fold_name
from cer_plugin.files.text import check_encoding
from cer_plugin.records import LABELS


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field has a command-line flag of the same name."""

    encoding: str | None = None
    """The encoding of text that is not UTF-8, such as "cp1251"."""
    sheet: str | None = None
    """The sheet of an Excel workbook."""
    text_field: str | None = None
    """The column that holds a row's document."""
    first: str | None = None
    """The column that holds sentence 1."""
    second: str | None = None
    """The column that holds sentence 2."""
    label_column: str | None = None
    labels: Mapping[str, str] | None = field(default=None, hash=False)
    """What the file's own labels mean, such as {"yes": "isCauseOf", "no": "noRelation"}."""
    label_all: str | None = None
    """The label of every row, for a file that has no label column."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            check_encoding(self.encoding)
        if (self.first is None) != (self.second is None):
            raise UserError("name both the --first and the --second column, or neither")
        columns = [fold_name(name) for name in (self.first, self.second, self.label_column) if name]
        if len(set(columns)) < len(columns):
            raise UserError("--first, --second and --label-column must name different columns")
        if self.label_all and (self.label_column or self.labels):
            raise UserError("--label-all cannot go with --label-column or --labels")
        for label in (*(self.labels or {}).values(), self.label_all):
            if label not in (*LABELS, None):
                raise UserError(f"unknown label '{label}'; expected one of {', '.join(LABELS)}")


NO_OPTIONS = ReadOptions()
