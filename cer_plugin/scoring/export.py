"""Writes a model as an AllenNLP archive, as a folder that loads without AllenNLP, or as ONNX."""

import json
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from cer_plugin.errors import InputError
from cer_plugin.files import archive_manifest
from cer_plugin.files.anonymous_tar import AnonymousTar
from cer_plugin.files.archives import unpacked
from cer_plugin.files.outputs import refuse_overwriting, replacing
from cer_plugin.files.text import PathLike
from cer_plugin.nn import saved
from cer_plugin.nn.network import PairNetwork
from cer_plugin.records import LABELS
from cer_plugin.scoring.loading import is_outside_archive, load_network, no_such_model
from cer_plugin.scoring.onnx_export import is_exported_onnx, require_onnx, write_onnx

_ARCHIVE_SUFFIXES = (".tar.gz", ".tgz")
_EXPORT_MARK = "cer-plugin-export"
"""In an archive's header. Only an archive with it can be made again, so only such a one is replaced."""


def export_model(source: PathLike, output: PathLike) -> None:
    """`output` is an archive if its name ends in .tar.gz or .tgz, ONNX for .onnx, and otherwise a folder."""
    target = Path(output).expanduser()
    is_archive = target.name.lower().endswith(_ARCHIVE_SUFFIXES)
    if is_onnx := target.suffix.lower() == ".onnx":
        require_onnx()
    if not is_archive and target.suffix.lower() in (".tar", ".gz", ".zip"):
        raise InputError(output, None, "an archive's name must end in .tar.gz")
    refuse_overwriting(target, [Path(source).expanduser()])
    is_ours = _is_exported_archive if is_archive else is_exported_onnx if is_onnx else _is_empty_or_exported
    if target.exists() and not is_ours(target):
        raise InputError(output, None, "exists, and is not an earlier export; choose another output")
    network = load_network(source)
    with replacing(target) as scratch:
        if is_archive:
            _write_archive(network, scratch)
        elif is_onnx:
            write_onnx(network, scratch)
        else:
            saved.save_network(network, scratch)
            if target.exists():  # A folder cannot be renamed onto one that holds files.
                shutil.rmtree(target.resolve())


@contextmanager
def archive_folder(source: PathLike) -> Iterator[Path]:
    """Any model as an unpacked archive, for code that knows only those."""
    if not is_outside_archive(source):
        if not (path := Path(source).expanduser()).exists():
            raise no_such_model(source)
        with unpacked(path) as found:
            yield found
        return
    with tempfile.TemporaryDirectory() as folder:
        _write_archive_folder(load_network(source), Path(folder))
        yield Path(folder)


def _write_archive_folder(network: PairNetwork, folder: Path) -> None:
    """What an archive of the AllenNLP model that wraps `network` unpacks to."""
    config = {
        "dataset_reader": {"type": "sentence_pairs"},
        "vocabulary": {"type": "empty"},
        "model": network.to_archive_config(),
        "data_loader": {"batch_size": 64},
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
    (folder / "vocabulary").mkdir()
    (folder / "vocabulary" / "non_padded_namespaces.txt").write_text("*labels\n*tags\n", encoding="utf-8")
    archive_manifest.write(folder, trained_on_sample=network.trained_on_sample)
    network.save_structure(folder / archive_manifest.FOLDER)
    seen = torch.tensor([label in network.trained_labels for label in LABELS])
    torch.save(
        {"seen_labels": seen, **network.state_dict(prefix=network.archive_prefix)}, folder / "weights.th"
    )


def _write_archive(network: PairNetwork, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _write_archive_folder(network, Path(folder))
        # Weights shrink by 7% at best, and packing and unpacking them takes ten times as long.
        with AnonymousTar.open(
            path, "w:gz", compresslevel=0, pax_headers={"comment": _EXPORT_MARK}
        ) as archive:
            for member in sorted(Path(folder).iterdir()):
                archive.add(member, member.name)


def _is_exported_archive(path: Path) -> bool:
    try:
        with tarfile.open(path) as archive:
            return archive.pax_headers.get("comment") == _EXPORT_MARK
    except (tarfile.TarError, EOFError, IsADirectoryError):
        return False


def _is_empty_or_exported(path: Path) -> bool:
    if not path.is_dir():
        return False
    ours = saved.read_description(path).get("files", []) if saved.is_saved_network(path) else []
    return set(saved.files_in(path)) <= set(ours)
