import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "cer_plugin"
LAYERS = [
    *("__version__", "errors", "labels", "processes", "ray_connection", "formats", "compat", "corpus", "nn"),
    *("dataset_readers", "metrics", "models", "training", "predictors", "plugin"),
    *("scoring", "experiments", "cli"),
]


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def test_a_package_imports_only_from_those_before_it():
    backwards = [
        f"{file.relative_to(PACKAGE)} imports {name}"
        for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}
        for name in imported_names(file)
        if name.startswith("cer_plugin.")
        and LAYERS.index(name.split(".")[1])
        > LAYERS.index(file.relative_to(PACKAGE).with_suffix("").parts[0])
    ]
    assert not backwards
