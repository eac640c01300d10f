"""What the predictors of multiple-choice tasks share."""

import torch
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from overrides import overrides

from cer_plugin.files.row import excerpt
from cer_plugin.formats.sample import warn_if_trained_on_sample
from cer_plugin.models.choosers.choice_model import Choices
from cer_plugin.predictors.reporting import ReportingPredictor
from cer_plugin.records import Question


class ChoicePredictor(ReportingPredictor):
    default_batch_size = 64

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, truncate: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen, truncate)
        warn_if_trained_on_sample(getattr(model, "trained_on_sample", False))

    @overrides(check_signature=False)
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        questions = [instance["questions"].question for instance in instances]
        visible = list(map(self._model.visible, questions))
        faults = list(map(self._model.length_fault, visible))
        errors = [
            self._errors.of_length(fault, f"the question with {excerpt(_longest_text(choices))}")
            for fault, choices in zip(faults, visible, strict=True)
        ]
        for error in errors:
            self._errors.count(error)
        scored = [choices for choices, error in zip(visible, errors, strict=True) if not error]
        with torch.no_grad():
            answers = iter(self._answers(scored) if scored else [])
        return [
            self._row(question, {"error": error} if error else {**next(answers), "truncated": bool(fault)})
            for question, fault, error in zip(questions, faults, errors, strict=True)
        ]

    def _answers(self, questions: list[Choices]) -> list[JsonDict]:
        """Labels count from 0 here."""
        table = self._model.choice_scores(questions).float().softmax(1).tolist()
        return [{"label": row.index(max(row)), "probabilities": row} for row in table]

    def _row(self, question: Question, answer: JsonDict) -> JsonDict:
        """The question in its task's own terms, and then the answer."""
        raise NotImplementedError


def _longest_text(choices: Choices) -> str:
    return max((text for choice in choices for text in choice.values()), key=len)
