"""Writes api.md, beside this file, from the docstrings of the public names."""

import ast
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).resolve().parent
PUBLIC = {
    "Scoring": [
        "scoring.scorer.CausalScorer",
        "scoring.scorer.Ranked",
        "scoring.inputs.TextTooLongError",
        "scoring.cache_file.StaleCacheError",
    ],
    "The graph": [
        "graph.merging.merge",
        "graph.folder.read_graph",
        "graph.causal_graph.CausalGraph",
        "graph.causal_graph.Event",
        "graph.causal_graph.Mention",
        "graph.causal_graph.Edge",
        "graph.graphml.to_networkx",
        "graph.graphml.write_graphml",
        "graph.page.render_page",
    ],
    "Reading pairs": ["formats.pair_files.read_pairs", "records.Pair", "formats.roc.AnliStories"],
    "Errors": ["errors.UserError", "errors.InputError"],
    "Adding a model": [
        "nn.pair_encoder.PairEncoder",
        "models.encoders.EncoderChoice",
        "models.pair_model.PairModel",
    ],
}
INTRODUCTION = """# API reference

These are the public Python names. [Scoring](scoring.md) shows them in use, and
[the architecture page](architecture.md#adding-to-it) says how to add a model.
`python docs/make_api.py` makes this page from the docstrings."""


def page() -> str:
    paragraphs = [INTRODUCTION]
    for title, names in PUBLIC.items():
        paragraphs.append(f"## {title}")
        for name in names:
            paragraphs += _entry(*f"cer_plugin.{name}".rsplit(".", 1))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _entry(module: str, name: str) -> Iterator[str | None]:
    source = DOCS.parent.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    [node] = [node for node in ast.parse(source).body if getattr(node, "name", None) == name]
    yield f"### `{name}`"
    yield f"```python\nfrom {'cer_plugin' if name == 'CausalScorer' else module} import {name}\n```"
    if isinstance(node, ast.FunctionDef):
        yield from _function(node, name)
    elif isinstance(node, ast.ClassDef):
        yield ast.get_docstring(node)
        if node.bases:
            yield f"A subclass of {' and '.join(f'`{ast.unparse(base)}`' for base in node.bases)}."
        yield "\n".join(_fields(node))
        for method in node.body:
            if isinstance(method, ast.FunctionDef) and _is_public(method):
                title = name if method.name == "__init__" else f"{name}.{method.name}"
                yield f"#### `{title}`" if title != name else None
                yield from _function(method, title)


def _is_public(method: ast.FunctionDef) -> bool:
    """An override without a docstring is AllenNLP's to describe."""
    is_override = any(ast.unparse(mark).startswith("overrides") for mark in method.decorator_list)
    is_private = method.name.startswith("_") and method.name != "__init__"
    return not is_private and bool(ast.get_docstring(method) or not is_override)


def _function(node: ast.FunctionDef, title: str) -> Iterator[str | None]:
    """The signature, with a parameter on each line if it is long, and then the docstring."""
    arguments = node.args
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    result = "" if node.name == "__init__" or not node.returns else f" -> {ast.unparse(node.returns)}"
    is_property = any(ast.unparse(mark).endswith("property") for mark in node.decorator_list)
    parameters = ast.unparse(arguments).replace("=", " = ")
    signature = f"{title}{'' if is_property else f'({parameters})'}{result}"
    if len(signature) > 100:
        lines = re.sub(r", (?=\*|\w+:)", ",\n    ", parameters)
        signature = f"{title}(\n    {lines},\n){result}"
    yield f"```\n{signature}\n```"
    yield ast.get_docstring(node)


def _fields(node: ast.ClassDef) -> Iterator[str]:
    for field, following in itertools.pairwise([*node.body, None]):
        if isinstance(field, ast.AnnAssign) and not ast.unparse(field.target).startswith("_"):
            note = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            yield " ".join(
                [f"- `{ast.unparse(field.target)}: {ast.unparse(field.annotation)}`", *note.split()]
            )


if __name__ == "__main__":
    (DOCS / "api.md").write_text(page(), encoding="utf-8")
