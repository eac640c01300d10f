"""Copy the training configs and the sample data into a folder."""

import argparse
import shutil
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", type=Path)
    parser.add_argument("--force", action="store_true", help="overwrite files that you have changed")


def run(arguments: argparse.Namespace) -> None:
    source = _bundled_configs()
    if source in arguments.directory.resolve().parents:
        raise UserError(f"{arguments.directory} is inside the bundled configs; use another folder")
    copies = {
        file: arguments.directory / file.relative_to(source)
        for file in sorted(source.rglob("*"))
        if file.is_file()
    }
    changed = [new for old, new in copies.items() if new.exists() and new.read_bytes() != old.read_bytes()]
    if changed and not arguments.force:
        raise UserError(f"{changed[0]} differs from the bundled file; use another folder, or --force")
    for copy in changed:
        if copy.is_symlink():
            raise UserError(f"{copy} is a link to another file, which --force will not overwrite")
    for original, copy in copies.items():
        if copy in changed or not copy.exists():
            with replacing(copy) as scratch:
                shutil.copyfile(original, scratch)
    print(f"Copied {len(copies)} files. Next: allennlp train {arguments.directory}/bert_mul.jsonnet -s out")


def _bundled_configs() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "training_config"
    return inside if inside.is_dir() else package.parent / "training_config"
