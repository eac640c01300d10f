"""Matplotlib, set so that users' text stays text and equal results give equal files."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Canvas

MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "cer"}


@contextmanager
def plain_text_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws an SVG's text.
        yield


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def as_bytes(canvas: Canvas, suffix: str = ".svg", **metadata: str) -> bytes:
    content = io.BytesIO()
    undated = {"Date": None} if suffix == ".svg" else {}
    canvas.savefig(content, format=suffix[1:], dpi=130, metadata={**undated, **metadata})
    return content.getvalue()


def data_url(content: bytes, suffix: str = ".svg") -> str:
    """Shown through <img>, an SVG can neither run scripts nor load anything."""
    return f"data:{MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
