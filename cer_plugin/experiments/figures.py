"""The report's figures. To add a type, add its function to `_TYPES`."""

import base64
import io
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure as Canvas

from cer_plugin.errors import UserError
from cer_plugin.experiments.grid import Figure
from cer_plugin.experiments.results import Results, Scores
from cer_plugin.experiments.tables import STATUS_WORDS
from cer_plugin.labels import CAUSE, LABELS

_MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}
# A "$" in a name is not mathematics, and the same results give the same file.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "cer"}
_PANELS_IN_A_ROW = 3


class NothingToDrawError(Exception):
    """The figure's place in the report shows this message."""


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    address: str = ""
    """A data URL. Shown through <img>, an SVG can neither run scripts nor load anything."""
    absence: str = ""


def draw(results: Results, figure: Figure) -> Picture:
    if figure.type not in _TYPES:
        raise UserError(
            f"figure '{figure.title}': unknown type '{figure.type}'; expected {' or '.join(_TYPES)}"
        )
    function, options = _TYPES[figure.type]
    for option in figure.options.keys() - options:
        raise UserError(f"figure '{figure.title}': unknown option '{option}'")
    try:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text.
            media_type, content = function(results, figure)
    except NothingToDrawError as absence:
        return Picture(figure.title, figure.caption, absence=str(absence))
    address = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return Picture(figure.title, figure.caption, address)


def _image(results: Results, figure: Figure) -> tuple[str, bytes]:
    path = results.root / str(figure.options.get("file", ""))
    if path.suffix.lower() not in _MEDIA_TYPES:
        raise UserError(f"figure '{figure.title}': options.file must name a PNG, SVG or JPEG file")
    if not path.is_file():
        raise NothingToDrawError(f"{Path(figure.options['file'])} is absent")
    return _MEDIA_TYPES[path.suffix.lower()], path.read_bytes()


def _score_histograms(results: Results, figure: Figure) -> tuple[str, bytes]:
    label = figure.options.get("label", CAUSE)
    if not figure.systems or label not in LABELS:
        raise UserError(f"figure '{figure.title}' needs systems, and a label among {', '.join(LABELS)}")
    columns = min(len(figure.systems), _PANELS_IN_A_ROW)
    rows = -(-len(figure.systems) // columns)
    canvas = Canvas(figsize=(3.8 * columns, 3 * rows), layout="constrained")
    for number, system in enumerate(figure.systems, 1):
        axes = canvas.add_subplot(rows, columns, number)
        axes.set_title("".join(c if c.isprintable() else " " for c in system), fontsize=10)
        _histogram(axes, results.scores(system, str(figure.evaluation)), label)
    svg = io.BytesIO()
    canvas.savefig(svg, format="svg", metadata={"Date": None})
    return _MEDIA_TYPES[".svg"], svg.getvalue()


def _histogram(axes: Any, scores: Scores, label: str) -> None:
    if not scores.records:
        axes.text(0.5, 0.5, STATUS_WORDS[scores.obstacles[0].status], ha="center", color="grey")
        axes.set_axis_off()
        return
    by_gold: dict[str | None, list[float]] = defaultdict(list)
    for item in scores.predictions():
        if isinstance(item["probabilities"], dict):
            by_gold[item["gold"]].append(item["probabilities"][label])
        else:
            by_gold[None].append(item["probabilities"][item["gold"]])
    for gold, values in sorted(by_gold.items()):
        weights = np.full(len(values), 1 / len(values))
        colour = f"C{LABELS.index(gold) if gold else 0}"
        axes.hist(values, bins=20, range=(0, 1), weights=weights, alpha=0.55, color=colour, label=gold)
    axes.set(xlabel="P(right answer)" if None in by_gold else f"P({label})", ylabel="Share of items")
    axes.spines[["top", "right"]].set_visible(False)
    if None not in by_gold:
        axes.legend(title="True label", fontsize=8, title_fontsize=8, frameon=False)


_TYPES: dict[str, tuple[Callable[[Results, Figure], tuple[str, bytes]], set[str]]] = {
    "scores": (_score_histograms, {"label"}),
    "image": (_image, {"file"}),
}
"""Each type's function, which returns a media type and the bytes, and the options that it takes."""
