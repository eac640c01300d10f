"""What the predictors of multiple-choice tasks share."""

from dataclasses import replace

import torch
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.records import Question


class ChoicePredictor(Predictor):
    default_batch_size = 64

    @overrides(check_signature=False)
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @overrides(check_signature=False)
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        questions = [replace(instance["questions"].question, answer=None) for instance in instances]
        return self._answer(questions) if questions else []

    def _answer(self, questions: list[Question]) -> list[JsonDict]:
        """Labels count from 0 here."""
        model = self._model
        with torch.no_grad():
            probabilities = model(questions=list(map(QuestionField, questions)))["probabilities"].tolist()
        return [
            {
                "label": row.index(max(row)),
                "probabilities": row,
                "truncated": model.truncates(model.visible(question)),
            }
            for question, row in zip(questions, probabilities, strict=True)
        ]
