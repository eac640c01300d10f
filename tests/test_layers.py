import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "cer_plugin"
LAYERS = [
    *("__version__", "errors", "records", "settings"),
    *("files", "formats", "sampling", "jobs", "links", "corpus"),
    *("nn", "scoring", "graph", "compat"),
    *("dataset_readers", "metrics", "models", "training", "predictors", "plugin"),
    *("explain", "experiments", "web", "cli"),
]
NEURAL = {"torch", "transformers", "allennlp", "allennlp_models"}
FORBIDDEN = {
    **dict.fromkeys(
        ["errors", "records", "settings", "files", "formats", "sampling", "jobs"], NEURAL | {"spacy"}
    ),
    **dict.fromkeys(["links", "corpus"], NEURAL),
    **dict.fromkeys(["nn", "scoring"], frozenset({"allennlp", "allennlp_models", "spacy"})),
}
# The one place where the scorer calls on AllenNLP, for the models that only it can build.
BRIDGE = PACKAGE / "scoring" / "allennlp_bridge.py"


def imports():
    """(file, its layer, the parts of a name that it imports)"""
    for file in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py", BRIDGE}):
        place = file.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield place, place.with_suffix("").parts[0], (prefix + alias.name).split(".")


def test_a_package_imports_only_from_those_before_it():
    assert not [
        f"{file} imports {'.'.join(name)}"
        for file, layer, name in imports()
        if name[0] == "cer_plugin" and LAYERS.index(name[1]) > LAYERS.index(layer)
    ]


def test_the_lower_layers_leave_the_heavy_libraries_alone():
    assert not [
        f"{file} imports {name[0]}" for file, layer, name in imports() if name[0] in FORBIDDEN.get(layer, ())
    ]


def test_the_folders_of_the_tests_mirror_the_package():
    tests = Path(__file__).parent
    folders = {file.parent.relative_to(tests) for file in tests.rglob("test_*.py")}
    # Scripts beside the package, such as the benchmarks, are tested under their own folder's name.
    assert not [
        name for name in folders if not any((root / name).is_dir() for root in (PACKAGE, tests.parent))
    ]
