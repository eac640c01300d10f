"""Builds a ready model from its description and our own weights."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from safetensors.torch import load_file

from cer_plugin.errors import UserError
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.connective.network import ConnectiveNetwork
from cer_plugin.nn.connective.similarity import SimilarityWitness
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.scoring.ready.backbones import PinnedBackbone
from cer_plugin.scoring.ready.changes import load_changed

FOLDER = Path(__file__).parent
NAMES = tuple(sorted(head.stem for head in FOLDER.glob("*.safetensors")))
_STUDENT_ROLE = "student_backbone"


def load_ready(name: str, progress: bool = True) -> PairNetwork:
    if _STUDENT_ROLE in pinned_backbones(name):
        return load_changed(load_student_backbone(name, progress), FOLDER / f"{name}.safetensors")
    return load_connective(name, progress)


def load_connective(name: str, progress: bool = True) -> ConnectiveNetwork:
    network = load_backbones(name, progress)
    network.head.load_state_dict(load_file(FOLDER / f"{name}.safetensors"))
    return network


def pinned_backbones(name: str) -> dict[str, PinnedBackbone]:
    pins = json.loads((FOLDER / "backbones.json").read_bytes())
    return {
        role: PinnedBackbone(model, **pins["backbones"][model])
        for role, model in pins["models"][name].items()
    }


def load_backbones(name: str, progress: bool = True) -> ConnectiveNetwork:
    """The ready model's backbones, under an untrained head."""
    with _checked_folders(f"the ready model '{name}'", pinned_backbones(name), progress) as folders:
        return ConnectiveNetwork.from_pretrained(folders)


def load_student_backbone(name: str, progress: bool = True) -> Backbone:
    with _checked_folders(f"the ready model '{name}'", pinned_backbones(name), progress) as folders:
        return load_pretrained(folders[_STUDENT_ROLE])


def load_embedder(progress: bool = True) -> SimilarityWitness:
    backbone = pinned_backbones("base")["similarity_model"]
    with _checked_folders("a shortlist", {"": backbone}, progress) as folders:
        return SimilarityWitness.from_pretrained(folders[""])


@contextmanager
def _checked_folders(
    user: str, backbones: Mapping[str, PinnedBackbone], progress: bool
) -> Iterator[dict[str, str]]:
    folders = _fetch(user, backbones, progress)
    # Hashing runs beside the import of transformers, and so adds little to the start.
    with ThreadPoolExecutor() as pool:
        checks = [pool.submit(backbone.check, folders[role]) for role, backbone in backbones.items()]
        try:
            with _without_loading_bars():
                yield {role: str(path) for role, path in folders.items()}
        finally:
            for check in checks:
                check.result()


def _fetch(user: str, backbones: Mapping[str, PinnedBackbone], progress: bool) -> dict[str, Path]:
    try:
        return {role: backbone.fetch(progress) for role, backbone in backbones.items()}
    except Exception as error:  # The hub and its HTTP client share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        commands = "".join(f"\n  {backbone.download_command}" for backbone in backbones.values())
        raise UserError(
            f"{user} needs files that are not in Hugging Face's cache, and they could not be downloaded: "
            f"{reason}\nOn a machine with a network, run these commands, and copy its cache (HF_HOME) "
            f"here:{commands}"
        ) from error


@contextmanager
def _without_loading_bars() -> Iterator[None]:
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()
