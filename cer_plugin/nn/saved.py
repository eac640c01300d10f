"""A network as a folder: a versioned description, the network's own JSON files, and safetensors."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save_file

from cer_plugin import __version__
from cer_plugin.errors import InputError
from cer_plugin.files.versions import check_version
from cer_plugin.nn.network import PairNetwork

FORMAT_VERSION = 1
DESCRIPTION = "cer_network.json"
_WEIGHTS = "weights.safetensors"


def is_saved_network(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def save_network(network: PairNetwork, folder: Path) -> None:
    """`folder` must be new."""
    folder.mkdir()
    network.save_structure(folder)
    weights, stored = {}, set()
    for name, tensor in network.state_dict().items():
        place = tensor.untyped_storage().data_ptr()  # safetensors refuses tied weights.
        weights[name] = tensor.contiguous().clone() if place in stored else tensor.contiguous()
        stored.add(place)
    save_file(weights, folder / _WEIGHTS)
    description = {
        "format_version": FORMAT_VERSION,
        "written_by": f"cer-plugin {__version__}",
        "kind": network.kind,
        "trained_on_sample": network.trained_on_sample,
        "files": [*files_in(folder), DESCRIPTION],
    }
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2), encoding="utf-8")
    shutil.copymode(folder / DESCRIPTION, folder / _WEIGHTS)  # safetensors ignores the umask.


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def read_description(folder: Path) -> dict:
    try:
        description = json.loads((folder / DESCRIPTION).read_text(encoding="utf-8"))
    except ValueError:
        description = None
    check_version(folder / DESCRIPTION, description, "saved network", FORMAT_VERSION)
    return description


def load_saved_network(folder: Path, kinds: Mapping[str, type[PairNetwork]]) -> PairNetwork:
    description = read_description(folder)
    if (kind := str(description.get("kind"))) not in kinds:
        raise InputError(folder, None, f"holds a network of the unknown kind {kind!r}; upgrade cer-plugin")
    network = kinds[kind].from_structure(folder)
    network.load_state_dict(load_file(folder / _WEIGHTS), assign=True)
    network.trained_on_sample = bool(description.get("trained_on_sample"))
    return network
