"""Packs finished archives into one ensemble archive."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.common.meta import META_NAME, Meta
from allennlp.common.plugins import import_plugins
from allennlp.data import Vocabulary
from allennlp.models import Model, archival

from cer_plugin.errors import InputError, UserError
from cer_plugin.files import archive_manifest
from cer_plugin.files.archives import has_member
from cer_plugin.files.outputs import refuse_overwriting
from cer_plugin.models.choosers.choice_model import ChoiceModel
from cer_plugin.models.ensembles.voting import MEMBERS, task_of
from cer_plugin.models.pair_model import PairModel
from cer_plugin.scoring.export import archive_folder
from cer_plugin.scoring.loading import is_outside_archive

_FROM_FIRST_MEMBER = ("dataset_reader", "validation_dataset_reader", "data_loader", "validation_data_loader")


def write_ensemble(members: Sequence[Path], output: Path) -> None:
    """Data is read and evaluated as the first member would. Only one member is in memory at a time."""
    _check_paths(members, output)
    import_plugins()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / MEMBERS).mkdir(parents=True)
        described = (_add(member, folder / MEMBERS / str(number)) for number, member in enumerate(members))
        task, config = next(described)
        for member, (other_task, _) in zip(members[1:], described, strict=True):
            if other_task != task:
                raise InputError(member, None, f"is {other_task}, but {members[0]} is {task}")
        config["model"]["members"] = len(members)
        (folder / archival.CONFIG_NAME).write_text(json.dumps(config, indent=2), encoding="utf-8")
        archive_manifest.write(folder)
        Meta.new().to_file(folder / META_NAME)
        Vocabulary.empty().save_to_files(str(folder / "vocabulary"))
        torch.save({}, folder / "best.th")
        archival.archive_model(folder, archive_path=output)


def _check_paths(members: Sequence[Path], output: Path) -> None:
    if len(members) < 2:
        raise UserError("an ensemble needs at least two members")
    if output.is_dir():
        raise InputError(output, None, "is a folder, but the output must be a file")
    for number, member in enumerate(members):
        if not member.is_file() and not is_outside_archive(member):
            cause = "is a folder; name its model.tar.gz" if member.is_dir() else "no such file"
            raise InputError(member, None, cause)
        earlier = members[:number]
        if member in earlier or (member.exists() and any(map(member.samefile, filter(Path.exists, earlier)))):
            raise InputError(member, None, "is named twice, and would vote twice")
    refuse_overwriting(output, members)
    if output.is_file() and output.stat().st_size and not has_member(output, MEMBERS.as_posix()):
        raise InputError(output, None, "exists, and is not an ensemble; remove it, or choose another output")


def _add(member: Path, destination: Path) -> tuple[str, dict[str, Any]]:
    """Unpack a member. Returns its task, in words, and the config of an ensemble of its kind."""
    with archive_folder(member) as unpacked:
        shutil.copytree(unpacked, destination)
    try:
        archive = archival.load_archive(destination)
    except Exception as error:
        raise InputError(member, None, f"does not load: {error}") from error
    stored = archive.config.as_dict(quiet=True)
    task, model = _task_and_settings(member, archive.model)
    return task, {key: stored[key] for key in _FROM_FIRST_MEMBER if key in stored} | {"model": model}


def _task_and_settings(member: Path, model: Model) -> tuple[str, dict[str, Any]]:
    if isinstance(model, ChoiceModel):
        return f"a model for {task_of(model)}", {"type": "choice_ensemble"}
    if not isinstance(model, PairModel):
        raise InputError(
            member, None, f"holds a {type(model).__name__}; only pair and choice models can vote"
        )
    return f"a {'one-way ' * model.one_way}pair model for {', '.join(model.trained_labels)}", {
        "type": "pair_ensemble",
        "one_way": model.one_way,
        "seed": model.seed,
        "evaluation_pairs": vars(model.evaluation_pairs),
    }
