"""The report's figures. To add a type, add its function to `_TYPES`."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure as Canvas
from numpy.typing import NDArray

from cer_plugin.errors import UserError
from cer_plugin.experiments.report.results import Results, Scores
from cer_plugin.experiments.report.statistics import mean_interval
from cer_plugin.experiments.report.tables import STATUS_WORDS
from cer_plugin.experiments.sweep.grid import Figure
from cer_plugin.experiments.sweep.records import ARCHIVE
from cer_plugin.explain.drawing import MEDIA_TYPES, as_bytes, data_url, plain_text_style, printable
from cer_plugin.records import CAUSE, LABELS, NO_RELATION

if TYPE_CHECKING:
    from cer_plugin.nn.pair_encoder import AttentionMaps

_PANELS_IN_A_ROW = 3
_PAIRS_IN_THE_PAPERS_TEST = 100


class NothingToDrawError(Exception):
    """The figure's place in the report shows this message."""


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    address: str = ""
    absence: str = ""


def draw(results: Results, figure: Figure) -> Picture:
    if figure.type not in _TYPES:
        expected = ", ".join(_TYPES)
        raise UserError(f"figure '{figure.title}': unknown type '{figure.type}'; expected one of {expected}")
    function, options = _TYPES[figure.type]
    for option in figure.options.keys() - options:
        raise UserError(f"figure '{figure.title}': unknown option '{option}'")
    if figure.type != "image" and not figure.systems:
        raise UserError(f"figure '{figure.title}' needs systems")
    try:
        with plain_text_style():
            return Picture(figure.title, figure.caption, function(results, figure))
    except NothingToDrawError as absence:
        return Picture(figure.title, figure.caption, absence=str(absence))


def _image(results: Results, figure: Figure) -> str:
    path = results.root / str(figure.options.get("file", ""))
    if path.suffix.lower() not in MEDIA_TYPES:
        raise UserError(f"figure '{figure.title}': options.file must name a PNG, SVG or JPEG file")
    if not path.is_file():
        raise NothingToDrawError(f"{Path(figure.options['file'])} is absent")
    return data_url(path.read_bytes(), path.suffix.lower())


def _score_histograms(results: Results, figure: Figure) -> str:
    label = figure.options.get("label", CAUSE)
    if label not in LABELS:
        raise UserError(f"figure '{figure.title}' needs a label among {', '.join(LABELS)}")
    columns = min(len(figure.systems), _PANELS_IN_A_ROW)
    rows = -(-len(figure.systems) // columns)
    canvas = Canvas(figsize=(3.8 * columns, 3 * rows), layout="constrained")
    for number, system in enumerate(figure.systems, 1):
        axes = canvas.add_subplot(rows, columns, number)
        axes.set_title(printable(system), fontsize=10)
        _histogram(axes, results.scores(system, str(figure.evaluation)), label)
    return data_url(as_bytes(canvas))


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
        axes.margins(y=0.35)  # Room for the legend.
        axes.legend(title="True label", fontsize=8, title_fontsize=8, frameon=False)


def _attention_maps(results: Results, figure: Figure) -> str:
    from cer_plugin.explain import attention  # Most reports need no torch.

    sentences = figure.options.get("sentences")
    if not isinstance(sentences, list) or [type(text) for text in sentences] != [str, str]:
        raise UserError(f"figure '{figure.title}': options.sentences must list two sentences")
    all_maps = [next(_maps_of(results, system, [(sentences[0], sentences[1])])) for system in figure.systems]
    width, height = attention.size_in_inches(all_maps[0])
    canvas = Canvas(figsize=(width, height * len(all_maps)), layout="constrained")
    rows = canvas.subfigures(len(all_maps), 1, squeeze=False)[:, 0]
    for row, system, maps in zip(rows, figure.systems, all_maps, strict=True):
        row.suptitle(printable(system))
        attention.draw_maps(row, maps, figure.options.get("layer"), figure.options.get("head"))
    return data_url(as_bytes(canvas))


def _asymmetry(results: Results, figure: Figure) -> str:
    from cer_plugin.explain import attention

    canvas = Canvas(figsize=(9, 3.8), layout="constrained")
    t_scores, correlations = {}, {}
    for system in figure.systems:
        pairs = _sampled_pairs(results.scores(system, str(figure.evaluation)), system)
        found = [attention.asymmetry([maps]) for maps in _maps_of(results, system, pairs)]
        t_scores[system] = [pair.t_scores for pair in found]
        correlations[system] = [pair.correlations for pair in found]
    panels = {"Size of the paired t statistic": t_scores, "Correlation of the maps": correlations}
    for axes, (name, by_system) in zip(canvas.subplots(1, 2), panels.items(), strict=True):
        edges = np.histogram_bin_edges(np.concatenate([*chain(*by_system.values())]), 40)
        for system, by_pair in by_system.items():
            label = f"{printable(system)}\n{_mean_over_pairs(by_pair)}"
            axes.hist(np.concatenate(by_pair), bins=edges, alpha=0.55, label=label)
        axes.set(xlabel=name, ylabel="Heads, over all pairs")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize=8, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    return data_url(as_bytes(canvas))


def _mean_over_pairs(by_pair: list[NDArray[np.float64]]) -> str:
    """A pair's heads are not independent, so each pair is one observation."""
    means = [float(heads.mean()) for heads in by_pair if heads.size]
    if len(means) < 2:
        return "too few pairs"
    low, high = mean_interval(means)
    return f"mean {np.mean(means):.3g} ({low:.3g} to {high:.3g})"


def _sampled_pairs(scores: Scores, system: str) -> list[tuple[str, str]]:
    """The same for every system that was scored on the same items."""
    pairs = {
        (item["sentence1"], item["sentence2"])
        for item in scores.predictions()
        if "sentence1" in item and item["gold"] != NO_RELATION and not item["reversed"]
    }
    if not pairs:
        raise NothingToDrawError(f"{system} has no scored pairs")
    return random.Random(0).sample(sorted(pairs), min(len(pairs), _PAIRS_IN_THE_PAPERS_TEST))


def _maps_of(results: Results, system: str, pairs: list[tuple[str, str]]) -> Iterator["AttentionMaps"]:
    """From the system's first run that has an archive."""
    from cer_plugin.explain import attention
    from cer_plugin.scoring.loading import load_network

    archives = (results.root / run.folder / ARCHIVE for run in results.runs_of(system))
    archive = next(filter(Path.is_file, archives), None)
    if archive is None:
        raise NothingToDrawError(f"{system} has no archive")
    network = load_network(archive)
    return (attention.attention_maps(network, *pair) for pair in pairs)


_TYPES: dict[str, tuple[Callable[[Results, Figure], str], set[str]]] = {
    "scores": (_score_histograms, {"label"}),
    "attention": (_attention_maps, {"sentences", "layer", "head"}),
    "asymmetry": (_asymmetry, set()),
    "image": (_image, {"file"}),
}
"""Each type's function, which returns a data URL, and the options that it takes."""
