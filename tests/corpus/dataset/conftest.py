import json

import pytest

from cer_plugin.cli import main


class Command:
    """Runs `cer dataset` in a scratch folder."""

    def __init__(self, root):
        self.root, self.output = root, root / "données 1"

    def write(self, name, rows):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    def __call__(self, *arguments):
        return main(["dataset", "-o", str(self.output), *map(str, arguments)])

    def build(self, rows, *options):
        assert self(self.write("input.jsonl", rows), *options) == 0
        return self.splits

    @property
    def splits(self):
        files = {name: self.output / f"{name}.jsonl" for name in ("train", "dev", "test")}
        return {name: [*map(json.loads, file.read_bytes().splitlines())] for name, file in files.items()}

    @property
    def sizes(self):
        return [len(rows) for rows in self.splits.values()]

    @property
    def manifest(self):
        return json.loads((self.output / "manifest.json").read_bytes())

    @property
    def files(self):
        return {path.name: path.is_file() and path.read_bytes() for path in self.output.iterdir()}


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.delenv("CER_DATA", raising=False)
    return Command(tmp_path)


@pytest.fixture
def corpus():
    def rows(sizes=(2,) * 100, source="books"):
        return [
            {
                "sentence1": f"Cause {source} {document} x {number}.",
                "sentence2": f"Effect {source} {document} x {number}.",
                "label": "isCauseOf",
                "marker": "so",
                "document": f"{source}/{document}.txt",
                "source": source,
            }
            for document, size in enumerate(sizes)
            for number in range(size)
        ]

    return rows
