"""The forms of English words, from LemmInflect's tables.

The package itself is not imported: it would load spaCy and torch, and add attributes to spaCy's tokens.
"""

import importlib.metadata
import re
from collections.abc import Iterator
from functools import cache

from cer_plugin.files.text import read_lines


def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """By part of speech, such as {"NOUN": ("leaf",), "VERB": ("leave",)} for "leaves"."""
    return _lemma_table().get(word.lower(), {})


def present_tense(lemma: str) -> str:
    """In the third person singular."""
    if known := _verb_table().get((lemma.lower(), "VBZ")):
        return known.lower()
    if lemma.endswith("s") or not lemma.isalpha():
        return lemma
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"([zx]|ch|sh)$", r"\1e", lemma)) + "s"


def past_tense(lemma: str) -> str:
    return (
        _verb_table().get((lemma.lower(), "VBD"))
        or re.sub(r"(?<=[^aeiou])y$", "i", lemma).removesuffix("e") + "ed"
    )


def verb_forms(lemma: str) -> set[str]:
    """The lemma itself, its two tenses and its two participles."""
    ongoing = _verb_table().get((lemma, "VBG")) or f"{lemma.removesuffix('e')}ing"
    past = past_tense(lemma)
    return {lemma, present_tense(lemma), past, _verb_table().get((lemma, "VBN")) or past, ongoing}


def finite_tag(word: str) -> str | None:
    """The Penn Treebank tag "VBD" or "VBZ", if `word` can be such a form of a verb."""
    return _finite_forms().get(word)


@cache
def _finite_forms() -> dict[str, str]:
    verbs = [forms for _, kind, *forms in _entries("infl_lu.csv.gz") if kind == "verb" and len(forms) == 4]
    columns = ((0, "VBD"), (3, "VBZ"))
    return {spelling: tag for forms in verbs for at, tag in columns for spelling in forms[at].split("/")}


@cache
def _lemma_table() -> dict[str, dict[str, tuple[str, ...]]]:
    table: dict[str, dict[str, tuple[str, ...]]] = {}
    for word, kind, spellings in (*_entries("lemma_lu.csv.gz"), *_entries("lemma_overrides.csv")):
        table.setdefault(word, {})[kind.upper()] = tuple(spellings.split("/"))
    return table


@cache
def _verb_table() -> dict[tuple[str, str], str]:
    """By lemma and Penn Treebank tag."""
    table = {("be", "VBD"): "was", ("be", "VBZ"): "is"}
    for lemma, kind, *forms in _entries("infl_lu.csv.gz"):
        if kind == "verb" and lemma != "be":
            for tag, spellings in zip(("VBD", "VBN", "VBG", "VBZ"), forms, strict=False):
                table[lemma, tag] = spellings.partition("/")[0]
    return table | {(lemma, tag): form for lemma, tag, form in _entries("infl_overrides.csv")}


def _entries(name: str) -> Iterator[list[str]]:
    path = importlib.metadata.distribution("lemminflect").locate_file(f"lemminflect/resources/{name}")
    lines = (line.strip() for _, line in read_lines(str(path), "utf-8"))
    return (line.split(",") for line in lines if line and not line.startswith("#"))
