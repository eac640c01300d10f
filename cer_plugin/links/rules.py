"""Mining rules: named rows of data, read from TOML."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.row import excerpt
from cer_plugin.files.text import read_lines
from cer_plugin.files.validation import first_fault

BUILT_IN = Path(__file__).with_name("rules.toml")

SHAPES = {
    "between": {"between"},  # A, so B.
    "leading": {"leading"},  # Because A, B.
    "opening": {"opening"},  # A. So B.
    "connective": {"between", "opening"},
    "adverb": {"between", "opening", "inside"},  # A. He therefore left.
}
"""The positions in a sentence at which a rule of each shape applies."""


def _phrase(text: str) -> str:
    if not re.match(r"\s*\w", text):
        raise ValueError(f"{excerpt(text)} is not a word or a phrase")
    return " ".join(text.lower().replace("’", "'").split())


def _pattern(text: str) -> str:
    try:
        re.compile(text)
        re.compile(f" (?:{text})")  # Global flags are only legal at the very start.
    except re.error as error:
        raise ValueError(f"{excerpt(text)} is not a regular expression: {error}") from None
    return text


_Objections = dict[str, Annotated[str, AfterValidator(_pattern)]]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Rule:
    """docs/mining.md describes each field."""

    name: Annotated[str, Field(min_length=1)]
    marker: str
    shape: Literal["between", "leading", "opening", "connective", "adverb"]
    phrases: Annotated[list[Annotated[str, AfterValidator(_phrase)]], Field(min_length=1)]
    label: Literal["isCauseOf", "isEffectOf"] = "isCauseOf"
    markers: str = "user"
    needs_pause: StrictBool = True
    may_be_degree: StrictBool = False
    may_be_temporal: StrictBool = False
    not_before: _Objections = field(default_factory=dict)
    not_after: _Objections = field(default_factory=dict)

    def objection(self, before: str, after: str) -> str | None:
        """The reason, if any, why the words next to the marker rule it out."""
        for reason, pattern in self._following:
            if pattern.match(after):
                return reason
        return next((reason for reason, pattern in self._preceding if pattern.search(before[-60:])), None)

    @cached_property
    def _following(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(why, re.compile(rf"[, ]*(?:{text})", re.I)) for why, text in self.not_before.items()]

    @cached_property
    def _preceding(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(why, re.compile(rf"(?:{text}) *$", re.I)) for why, text in self.not_after.items()]


_RULE = TypeAdapter(Rule)


def load_rules(markers: str = "paper", files: Sequence[Path] = ()) -> list[Rule]:
    """The built-in set ("paper", "all" or "none") and the user's rules, which replace those of their name."""
    wanted = {"paper": {"paper"}, "all": {"paper", "extra"}, "none": set()}[markers]
    rules = {rule.name: rule for rule in read_rules(BUILT_IN) if rule.markers in wanted}
    for file in files:
        rules.update((rule.name, rule) for rule in read_rules(file))
    if not rules:
        raise UserError("there are no rules to mine with; add --rules FILE")
    return list(rules.values())


def read_rules(path: Path) -> list[Rule]:
    lines = [line for _, line in read_lines(path)]
    try:
        content = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, None, f"not valid TOML: {error}") from None
    tables = content.get("rule", [])
    if set(content) != {"rule"} or not _is_list_of_tables(tables):
        raise InputError(path, None, "expected one or more [[rule]] tables and nothing else")
    headers = [number for number, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*rule\s*]]", line)]
    rules: dict[str, Rule] = {}
    for index, table in enumerate(tables):
        line = headers[index] if index < len(headers) else None
        try:
            rule = _RULE.validate_python({"marker": table.get("name"), **table})
        except ValidationError as error:
            raise InputError(path, line, first_fault(error)) from None
        if rule.name in rules:
            raise InputError(path, line, f"a second rule is named {excerpt(rule.name)}")
        rules[rule.name] = rule
    return list(rules.values())


def _is_list_of_tables(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}
