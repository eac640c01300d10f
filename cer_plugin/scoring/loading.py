"""Finds the network that a user names: a ready model, an exported folder or an archive."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import archive_manifest, archives
from cer_plugin.files.text import PathLike
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.saved import is_saved_network, load_saved_network
from cer_plugin.scoring import allennlp_bridge
from cer_plugin.scoring.ready.loading import NAMES, load_ready

DEFAULT_MODEL = "base"
NETWORKS: dict[str, type[PairNetwork]] = {
    ClassifierNetwork.kind: ClassifierNetwork,
    "student": ClassifierNetwork,
    ConnectiveNetwork.kind: ConnectiveNetwork,
}
"""By the type of the model that wraps each."""


def load_network(source: PathLike = DEFAULT_MODEL, progress: bool = True) -> PairNetwork:
    """The network, on the CPU and ready to score. A path that exists wins over a ready model's name."""
    path = Path(source).expanduser()
    if not path.exists():
        if str(source) in NAMES:
            return load_ready(str(source), progress).eval()
        raise no_such_model(source)
    if path.suffix.lower() == ".onnx" and path.is_file():
        raise InputError(source, None, "an ONNX file is for other runtimes; give the model that it came from")
    if is_saved_network(path):
        with _reporting_damage(source):
            return load_saved_network(path, NETWORKS).eval()
    with archives.unpacked(path) as folder:
        return (network_in(folder, source) or allennlp_bridge.load_network(folder, source)).eval()


def no_such_model(source: PathLike) -> InputError:
    return InputError(source, None, f"no such archive, folder or ready model ({', '.join(NAMES)})")


def is_outside_archive(source: PathLike) -> bool:
    """Whether this is an exported folder or a ready model, which AllenNLP cannot open by itself."""
    path = Path(source).expanduser()
    return is_saved_network(path) if path.exists() else str(source) in NAMES


def network_in(folder: Path, shown_as: PathLike) -> PairNetwork | None:
    """From an unpacked archive or a training folder. None if only AllenNLP can build its model."""
    with _reporting_damage(shown_as):
        settings = json.loads((folder / "config.json").read_text(encoding="utf-8"))["model"]
        kind = NETWORKS.get(settings if isinstance(settings, str) else settings["type"])
        network = kind.from_archive_config(settings, folder / archive_manifest.FOLDER) if kind else None
        if network is None:
            return None
        weights, prefix = (
            torch.load(archives.weights_file(folder), "cpu", weights_only=True),
            network.archive_prefix,
        )
        own = {
            name.removeprefix(prefix): tensor for name, tensor in weights.items() if name.startswith(prefix)
        }
        network.load_state_dict(own, assign=True)
    network.trained_on_sample = archive_manifest.trained_on_sample(folder)
    return network


@contextmanager
def _reporting_damage(source: PathLike) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # tokenizers and safetensors raise the bare class.
        reason = " ".join(str(error).split())[:300]
        raise InputError(source, None, f"the model's files are missing or damaged: {reason}") from error
