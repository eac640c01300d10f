"""Writes a sweep's results as HTML, Markdown and LaTeX. Every value is escaped for its format."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cer_plugin.errors import InputError
from cer_plugin.experiments.report import appendix, figures, tables
from cer_plugin.experiments.report.results import Results
from cer_plugin.explain.drawing import printable
from cer_plugin.files.outputs import open_atomic

_MARK = "Written by cer report"
_SEAL = re.compile(rf"{_MARK}(?:, checksum (\w{{8}}))?")
_MARKDOWN_MARKUP = re.compile(r"[\\`*_\[\]|~$#@]|^[-+=]|(?<=\d)[.)](?=\s|$)|:(?=//)|(?<=www)\.")
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's "\\", LaTeX would take "[" and "*" as its arguments.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
        "±": r"$\pm$",
        "−": "$-$",
        "†": r"\dag{}",
    }
)
# Jinja's usual braces would clash with LaTeX's.
_LATEX_DELIMITERS: dict[str, Any] = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
}


def _one_line(value: object) -> str:
    return printable(str(value)).strip()


def escape_markdown(value: object) -> str:
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", _one_line(value)).translate(_MARKDOWN_ENTITIES)


def escape_latex(value: object) -> str:
    return _one_line(value).translate(_LATEX)


_ESCAPES: dict[str, Callable[[object], str] | None] = {
    ".html": None,  # Jinja's own.
    ".md": escape_markdown,
    ".tex": escape_latex,
}


def write_report(results: Results, output: Path) -> tuple[list[Path], list[appendix.Gap]]:
    """An HTML page gets the other two formats beside it. Returns the files, and what has no result."""
    suffix = output.suffix.lower()
    if suffix not in _ESCAPES:
        raise InputError(output, None, "the report's name must end in .html, .md or .tex")
    beside = [output.with_suffix(other) for other in (".md", ".tex")] if suffix == ".html" else []
    for path in (output, *beside):
        if path.is_file():
            _refuse_to_replace(path)
    content = _content(results, with_figures=suffix == ".html")
    texts = {path: _render(path.suffix.lower(), content) for path in (output, *beside)}
    for path, text in texts.items():
        with open_atomic(path) as file:
            file.write(text.replace(_MARK, f"{_MARK}, checksum {_checksum(text)}", 1))
    return list(texts), content["gaps"]


def _refuse_to_replace(path: Path) -> None:
    """Unless it is empty, or a report as it was written. Older reports have no checksum."""
    text = path.read_text(encoding="utf-8", errors="replace")
    seal = _SEAL.search(text[:200])
    if text and not seal:
        raise InputError(path, None, "is not an earlier report, and would be overwritten; use another name")
    if seal and seal[1] and seal[1] != _checksum(_SEAL.sub(_MARK, text, 1)):
        raise InputError(
            path, None, "has been edited, and would be overwritten; move it, or use another name"
        )


def _checksum(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]  # Git may change line ends.


def _content(results: Results, with_figures: bool) -> dict[str, Any]:
    plan = results.plan
    return {
        "mark": _MARK,
        "title": plan.grid.title,
        "notes": plan.grid.notes,
        "grid_file": Path(plan.grid_file).name,
        "profile": plan.profile,
        "legend": tables.READING_THE_TABLES,
        "tables": tables.score_tables(results) + tables.comparison_tables(results),
        "pictures": [figures.draw(results, figure) for figure in plan.grid.figures if with_figures],
        "gaps": appendix.gaps(results),
        "systems": appendix.systems(results),
        "checksums": appendix.checksums(results),
        "environments": appendix.environments(results),
    }


def _render(suffix: str, content: dict[str, Any]) -> str:
    environment = Environment(
        **(_LATEX_DELIMITERS if suffix == ".tex" else {}),
        loader=PackageLoader("cer_plugin.experiments.report"),
        autoescape=suffix == ".html",
        finalize=_ESCAPES[suffix],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"report{suffix}.jinja").render(content)
