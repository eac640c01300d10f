"""The flags that say how to read a user's file, the same in every command."""

import argparse
import dataclasses
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cer_plugin.files.read_options import ReadOptions


def add_reading_arguments(
    parser: argparse.ArgumentParser, *, pairs: bool = False, labels: bool = False
) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--encoding",
        metavar="NAME",
        help="for text that is not UTF-8, UTF-16 or Windows-1252, such as cp1251",
    )
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    if pairs:
        add("--first", metavar="COLUMN", help="holds sentence 1 (default: sentence1 or cause)")
        add("--second", metavar="COLUMN", help="holds sentence 2 (default: sentence2 or effect)")
    if labels:
        add("--label-column", metavar="COLUMN", help="default: label")
        add("--labels", metavar="MAP", type=_meanings, help="such as yes=isCauseOf,no=noRelation")
        add("--label-all", metavar="LABEL", help="the label of every row, if the file has none")


def read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from cer_plugin.files.read_options import ReadOptions

    names = (field.name for field in dataclasses.fields(ReadOptions))
    return ReadOptions(**{name: getattr(arguments, name) for name in names if name in arguments})


def _meanings(text: str) -> dict[str, str]:
    items = [item.rpartition("=") for item in text.split(",")]
    meanings = {value.strip(): label.strip() for value, _, label in items}
    if "" in meanings or len(meanings) < len(items):
        raise argparse.ArgumentTypeError(f"expected a list such as yes=isCauseOf,no=noRelation, not '{text}'")
    return meanings
