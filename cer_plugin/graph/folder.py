"""The folder that `cer graph` writes: its files, how they are replaced, and how they are read."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from cer_plugin.errors import InputError, UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.files.outputs import open_atomic
from cer_plugin.files.text import PathLike
from cer_plugin.files.versions import check_version
from cer_plugin.graph.causal_graph import CausalGraph
from cer_plugin.graph.merging import merge_links
from cer_plugin.graph.placed_link import PlacedLink

FORMAT = "cer-graph"
FORMAT_VERSION = 1
MANIFEST, DOCUMENTS, LINKS, GRAPHML, PAGE = OWN_FILES = (
    "manifest.json",
    "documents.jsonl",
    "links.jsonl",
    "graph.graphml",
    "graph.html",
)
_RESULTS = OWN_FILES[1:]
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")

_Row = TypeVar("_Row")


def read_graph(folder: PathLike) -> CausalGraph:
    """The graph of a folder that `cer graph` wrote. It is merged anew from `links.jsonl`."""
    return merge_links(stored_links(folder))


def stored_links(folder: PathLike) -> Iterator[PlacedLink]:
    return read_rows(_stored(folder, LINKS), PlacedLink.from_json)


def stored_documents(folder: PathLike) -> Iterator[Document]:
    """The documents of a folder that `cer graph` wrote, one at a time, each with its `name` and `text`."""
    return read_rows(_stored(folder, DOCUMENTS), as_document)


def as_document(row: Mapping[str, Any]) -> Document:
    return Document(row["document"], row["text"])


def _stored(folder: PathLike, name: str) -> Path:
    root = Path(folder).expanduser()
    if read_manifest(root) is None:
        cause = f"was not written by `cer graph`: it has no {MANIFEST} of one"
        raise InputError(folder, None, cause if root.exists() else "no such folder")
    if not (root / name).exists():
        raise InputError(root / name, None, "is missing; run `cer graph` again")
    return root / name


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None unless `cer graph` wrote the folder. One that a newer release wrote is refused."""
    manifest = _manifest_of_any_version(folder)
    if manifest is not None:
        check_version(folder / MANIFEST, manifest, "graph", FORMAT_VERSION)
    return manifest


def _manifest_of_any_version(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None  # Many tools write a manifest.json.
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def is_result(path: Path) -> bool:
    """Whether `cer graph` wrote this file, in any folder."""
    return path.name in OWN_FILES and _manifest_of_any_version(path.parent) is not None


def read_rows(path: Path, parse: Callable[[Any], _Row]) -> Iterator[_Row]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield parse(json.loads(line))
            except (ValueError, KeyError, TypeError):
                raise InputError(path, number, "is damaged; run `cer graph` again with --force") from None


def json_line(row: object) -> str:
    """Some readers, such as `str.splitlines`, would end a line at three characters that JSON leaves bare."""
    line = json.dumps(row, ensure_ascii=False)
    return _OTHER_LINE_ENDS.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def write_rows(path: Path, rows: Iterable[object]) -> None:
    with open_atomic(path) as file:
        file.writelines(map(json_line, rows))


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_other_files(folder: Path, *, force: bool) -> None:
    """A file is replaced only if an earlier run wrote it and, without `force`, if it is still as written."""
    present = [folder / name for name in OWN_FILES if os.path.lexists(folder / name)]
    manifest = read_manifest(folder)
    for file in present:
        if manifest is None or not file.is_file():
            raise UserError(f"{file}: was not written by `cer graph`; move it, or use another folder")
        if (
            not force
            and file.name != MANIFEST
            and checksum(file) != manifest.get("sha256", {}).get(file.name)
        ):
            raise UserError(f"{file}: has been edited; use another folder, or --force to replace it")


def is_complete(folder: Path) -> bool:
    return all((folder / name).exists() for name in OWN_FILES)


def publish(stage: Path, folder: Path, summary: Mapping[str, Any]) -> None:
    """Move the results into `folder`. A kill leaves files of the old run or of the new one, never of both."""
    sums = {name: checksum(stage / name) for name in _RESULTS}
    with open_atomic(stage / MANIFEST) as file:
        json.dump(
            {"format": FORMAT, "format_version": FORMAT_VERSION, **summary, "sha256": sums}, file, indent=2
        )
        file.write("\n")
    for name in reversed(_RESULTS):
        (folder / name).unlink(missing_ok=True)
    for name in OWN_FILES:
        (stage / name).replace(folder / name)
