"""One pair's scores and attention maps, as a picture or a page."""

from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure as Canvas

from cer_plugin.errors import InputError, UserError
from cer_plugin.explain import attention, drawing
from cer_plugin.files.output_kinds import OutputKind
from cer_plugin.files.outputs import replacing
from cer_plugin.files.row import text_fault
from cer_plugin.files.text import PathLike
from cer_plugin.records import Pair
from cer_plugin.scoring.rows import RowErrors, score_rows
from cer_plugin.scoring.scorer import CausalScorer

_SUFFIXES = (".png", ".svg", ".html")
_TITLE = "Attention between two sentences"
_EXPLANATION = OutputKind("an earlier explanation", rb"(?s).{0,2000}" + _TITLE.encode())


def write_explanation(
    archive: PathLike,
    sentences: tuple[str, str],
    output: Path,
    layer: int | None,
    head: int | None,
    *,
    truncate: bool = False,
) -> str:
    """Returns the scores in words."""
    suffix = output.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(output, None, f"the name must end in one of {', '.join(_SUFFIXES)}")
    for number, sentence in enumerate(sentences, 1):
        if fault := text_fault(sentence):
            raise UserError(f"sentence {number} {fault}")
    _EXPLANATION.refuse_other_file(output)
    scorer = CausalScorer.load(archive, "cpu")
    (row,) = score_rows(scorer, [Pair(*sentences)], RowErrors(truncate=truncate))
    maps = attention.attention_maps(scorer.network, *sentences)
    summary = ", ".join(f"{label} {score:.3f}" for label, score in row["probabilities"].items())
    if row["truncated"]:
        summary += " (the text was truncated)"
    with drawing.plain_text_style():
        canvas = Canvas(figsize=attention.size_in_inches(maps), layout="constrained")
        canvas.suptitle(summary)
        attention.draw_maps(canvas, maps, layer, head)
        content = drawing.as_bytes(canvas, ".png" if suffix == ".png" else ".svg", Title=_TITLE)
    if suffix == ".html":
        templates = Environment(loader=PackageLoader("cer_plugin.explain"), autoescape=True)
        page = templates.get_template("explanation.html.jinja")
        content = page.render(
            sentences=sentences, summary=summary, picture=drawing.data_url(content)
        ).encode()
    with replacing(output) as scratch:
        scratch.write_bytes(content)
    return summary
