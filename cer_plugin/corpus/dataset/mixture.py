"""What a data folder still lacks of the mixture that causal.jsonnet trains on."""

import json
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.files.dataset_manifest import read_manifest
from cer_plugin.formats.anli import label_file_beside
from cer_plugin.formats.choice_files import read_questions
from cer_plugin.settings import corpus_file

_PUBLISHED = ("anli", "atomic", "ecare")


def missing_steps(data: Path, *, mirror: str | None, force: bool) -> list[list[str]]:
    """`cer` command lines, in the order to run them."""
    text, mined, splits = data / "text", data / "mined", data / "cer"
    has_text = any(text.glob("[!.]*"))
    to_fetch = [name for name in _PUBLISHED if not _has_training_data(data, name)]
    steps = []
    if force or not _has_training_data(data, "cer"):
        to_fetch += [] if has_text else ["wikipedia"]
        steps.append(["mine", str(text), "-o", str(mined), *["--force"] * force])
        steps.append(["dataset", str(mined), "-o", str(splits)])
    elif has_text and not _is_made_from(splits, mined, text):
        raise UserError(
            f"{splits} was not made from what {text} now holds. To mine that text and replace the splits, "
            f"run `cer prepare --force`; to keep the splits, move the text out of {data}"
        )
    if to_fetch:
        steps.insert(0, ["fetch", *to_fetch, "--data", str(data), *[f"--mirror={mirror}"] * bool(mirror)])
    return steps


def _has_training_data(data: Path, corpus: str) -> bool:
    file = corpus_file(data, corpus, "train")
    if corpus == "anli" and file.is_file() and not label_file_beside(file):
        # The labels are inline, or a fetch was stopped before their file.
        return next(read_questions(file)).answer is not None
    return file.is_file()


def _is_made_from(splits: Path, mined: Path, text: Path) -> bool:
    manifest, stats = read_manifest(splits), mined / "stats.json"
    if manifest is None or not stats.is_file():
        return False
    taken = sum(file["pairs"] for file in manifest["inputs"] if Path(file["path"]).match("mined/pairs/*"))
    # A folder's time shows a file that was added or removed, whatever time that file has.
    changed = max(path.lstat().st_mtime_ns for path in (text, *text.rglob("[!.]*")))
    return changed <= stats.stat().st_mtime_ns and taken == json.loads(stats.read_bytes()).get("pairs")
