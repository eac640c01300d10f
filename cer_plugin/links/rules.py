"""Mining rules: named rows of data, read from TOML."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.row import excerpt
from cer_plugin.files.text import read_lines
from cer_plugin.records import CAUSE, EFFECT

BUILT_IN = Path(__file__).with_name("rules.toml")

SHAPES = {
    "between": {"between"},  # A, so B.
    "leading": {"leading"},  # Because A, B.
    "opening": {"opening"},  # A. So B.
    "connective": {"between", "opening"},
    "adverb": {"between", "opening", "inside"},  # A. He therefore left.
}
"""The positions in a sentence at which a rule of each shape applies."""

_FIELD_TYPES = {
    **dict.fromkeys(("name", "marker", "shape", "label", "markers"), str),
    **dict.fromkeys(("needs_pause", "may_be_degree", "may_be_temporal"), bool),
    **dict.fromkeys(("not_before", "not_after"), dict),
    "phrases": list,
}


@dataclass(frozen=True)
class Rule:
    name: str
    marker: str
    shape: str
    phrases: Sequence[str]
    label: str = CAUSE
    markers: str = "user"
    needs_pause: bool = True
    may_be_degree: bool = False
    may_be_temporal: bool = False
    not_before: dict[str, str] = field(default_factory=dict)
    not_after: dict[str, str] = field(default_factory=dict)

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
    tables = content.get("rule")
    if set(content) != {"rule"} or not isinstance(tables, list) or not tables:
        raise InputError(path, None, "expected one or more [[rule]] tables and nothing else")
    headers = [number for number, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*rule\s*]]", line)]
    rules: dict[str, Rule] = {}
    for index, table in enumerate(tables):
        line = headers[index] if index < len(headers) else None
        if fault := _fault(table):
            raise InputError(path, line, fault)
        if table["name"] in rules:
            raise InputError(path, line, f"a second rule is named {excerpt(table['name'])}")
        phrases = [" ".join(phrase.lower().replace("’", "'").split()) for phrase in table["phrases"]]
        rules[table["name"]] = Rule(**{"marker": table["name"], **table, "phrases": phrases})
    return list(rules.values())


def _fault(table: Any) -> str | None:
    if not isinstance(table, dict):
        return f"a rule must be a table, not {excerpt(table)}"
    for key, value in table.items():
        if key not in _FIELD_TYPES:
            return f"unknown field '{key}'; expected one of {', '.join(_FIELD_TYPES)}"
        if not isinstance(value, _FIELD_TYPES[key]):
            return f"'{key}' must be a {_FIELD_TYPES[key].__name__}, not {excerpt(value)}"
    if missing := [key for key in ("name", "shape", "phrases") if not table.get(key)]:
        return f"the rule has no '{missing[0]}'"
    if table["shape"] not in SHAPES:
        return f"unknown shape {excerpt(table['shape'])}; expected one of {', '.join(SHAPES)}"
    if table.get("label", CAUSE) not in (CAUSE, EFFECT):
        return f"unknown label {excerpt(table['label'])}; expected {CAUSE} or {EFFECT}"
    if not all(isinstance(phrase, str) and re.match(r"\s*\w", phrase) for phrase in table["phrases"]):
        return "'phrases' must be a list of words or phrases"
    for pattern in (*table.get("not_before", {}).values(), *table.get("not_after", {}).values()):
        try:
            re.compile(pattern)
            re.compile(f" (?:{pattern})")  # Global flags are only legal at the very start.
        except (re.error, TypeError) as error:
            return f"{excerpt(pattern)} is not a regular expression: {error}"
    return None
