"""A pair classifier that learns from another model's answers."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.errors import UserError
from cer_plugin.files.row import excerpt
from cer_plugin.models.pairs.pair_classifier import PairClassifier
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.nn.student_loss import Lesson, StudentLoss
from cer_plugin.records import LABELS, Pair
from cer_plugin.scoring.stored_answers import StoredAnswers


class LossWeights(StudentLoss, FromParams):
    """A config's `loss`."""


@Model.register("student")
class Student(PairClassifier):
    """`teacher` is a ready model's name, an exported folder or an archive. Rows need no label.

    A row that has one learns the mean of it and the teacher's answer, or with `ask_about_labelled` false,
    the label alone. Once trained, this is a `pair_classifier`, and needs no teacher.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        teacher: str | None = None,
        teacher_precision: str = "fp32",
        ask_about_labelled: bool = True,
        loss: LossWeights | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if not (self.consistent and isinstance(self.encoder, SiameseEncoder)):
            raise UserError("a student needs consistent: true, and an encoder that reads each sentence alone")
        self.seen_labels[:] = True
        self._asks_about_labelled, self._loss = ask_about_labelled, loss or LossWeights()
        self._teacher = None
        if teacher and not self._restoring:
            self._teacher = StoredAnswers(teacher, teacher_precision)
            self.trained_on_sample |= self._teacher.trained_on_sample

    def keep_states_in(self, folder: Path) -> None:
        """The teacher's answers. This is no setting, so that an archive cannot choose where to write."""
        if self._teacher:
            self._teacher.folder = folder

    @overrides(check_signature=False)
    def forward(self, pairs: list[PairField]) -> dict[str, Any]:
        if not self.training:
            return super().forward(pairs)
        rows = [field.pair for field in pairs]
        lessons = [
            Lesson.turned(
                row.sentence1,
                row.sentence2,
                answer,
                row.source or "",
                None if row.rival is None else row.rival.cause_and_effect,
            )
            for row, answer in zip(rows, self._answers(rows), strict=True)
        ]
        return {"loss": self._loss(self.network, lessons)}

    @overrides(check_signature=False)
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """Training has only its loss, as its rows may have no label."""
        return {} if self.training else super().get_metrics(reset)

    def _answers(self, rows: list[Pair]) -> np.ndarray:
        answers = np.array([[row.label == label for label in LABELS] for row in rows], dtype=np.float32)
        asked = [at for at, row in enumerate(rows) if row.label is None or self._asks_about_labelled]
        if self._teacher:
            with torch.autocast(self.seen_labels.device.type, enabled=False):
                answers[asked] += self._teacher([(rows[at].sentence1, rows[at].sentence2) for at in asked])
        elif row := next((row for row in rows if row.label is None), None):
            raise UserError(f"the pair {excerpt(row.sentence1)} has no label, and the model has no teacher")
        return answers / answers.sum(1, keepdims=True)
