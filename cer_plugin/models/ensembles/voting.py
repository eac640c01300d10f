"""Majority voting over finished models. `cer ensemble` makes the archive; nothing here is trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.models.archival import load_archive
from overrides import overrides
from torch import Tensor, nn
from torch.nn import functional

from cer_plugin.errors import UserError
from cer_plugin.files import archive_manifest
from cer_plugin.models.choosers.choice_model import ChoiceModel, Choices
from cer_plugin.models.pair_model import PairModel
from cer_plugin.nn.packing import Indices
from cer_plugin.records import LABELS, Question

MEMBERS = Path(archive_manifest.FOLDER, "members")
"""In the archive: each member's own archive, unpacked, in a folder named by its number."""


def vote(probabilities: Tensor) -> Tensor:
    """(members, rows, classes) -> (rows, classes): each class's share of the votes.

    The mean probability is shared out as one more vote. That settles ties and cannot overturn a majority.
    """
    members, _, classes = probabilities.shape
    votes = functional.one_hot(probabilities.argmax(-1), classes).sum(0)
    return (votes + probabilities.mean(0)) / (members + 1)


def _log_vote(probabilities: list[Tensor]) -> Tensor:
    # A class without any support would make the loss infinite.
    return vote(torch.stack(probabilities)).clamp_min(torch.finfo(torch.float32).tiny).log()


def _load_members(folder: Path | None, count: int) -> Any:
    paths = [(folder or Path()) / MEMBERS / str(number) for number in range(count)]
    if not paths or not all(path.is_dir() for path in paths):
        raise UserError("the ensemble's members are missing; an ensemble is made by `cer ensemble`")
    return nn.ModuleList(load_archive(path).model for path in paths)


@Model.register("pair_ensemble")
class PairEnsemble(PairModel):
    authorized_missing_keys = (".*",)  # The members load their own weights.

    def __init__(self, vocab: Vocabulary, members: int, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.members = _load_members(self._folder, members)
        self.trained_on_sample = any(member.trained_on_sample for member in self.members)
        self.seen_labels[:] = torch.tensor([label in self.members[0].trained_labels for label in LABELS])

    @overrides(check_signature=False)
    def extend_embedder_vocab(self, *args: Any, **kwargs: Any) -> None:
        """AllenNLP would fit a member's embeddings, such as ESIM's, to the ensemble's empty vocabulary."""

    @overrides
    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        return _log_vote(
            [member.probabilities(member.pair_logits(sentences, first, second)) for member in self.members]
        )

    @overrides
    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        by_member = [member.length_faults(sentences, first, second) for member in self.members]
        return [next(filter(None, faults), None) for faults in zip(*by_member, strict=True)]


@Model.register("choice_ensemble")
class ChoiceEnsemble(ChoiceModel):
    default_predictor = "choice_ensemble"
    authorized_missing_keys = (".*",)

    def __init__(self, vocab: Vocabulary, members: int, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.members = _load_members(self._folder, members)
        self.trained_on_sample = any(member.trained_on_sample for member in self.members)
        self.first_label = self.members[0].first_label

    @overrides
    def choice_scores(self, questions: Sequence[Choices]) -> Tensor:
        return _log_vote(
            [
                member.choice_scores([_seen_by(member, row) for row in questions]).float().softmax(1)
                for member in self.members
            ]
        )

    @overrides
    def length_fault(self, choices: Choices) -> str | None:
        return next(filter(None, (each.length_fault(_seen_by(each, choices)) for each in self.members)), None)


def _seen_by(member: ChoiceModel, choices: Choices) -> Choices:
    return member.visible(Question(tuple(choices)))


def task_of(model: Model) -> str:
    """The name of the predictor that serves a model's task."""
    return task_of(model.members[0]) if isinstance(model, ChoiceEnsemble) else str(model.default_predictor)
