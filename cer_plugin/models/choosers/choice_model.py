"""What all multiple-choice models share: the losses, the accuracy, and the partial-input controls."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor
from torch.nn import functional

from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.errors import InputError, UserError
from cer_plugin.metrics.choice_accuracy import ChoiceAccuracy
from cer_plugin.models.stored_model import StoredModel
from cer_plugin.records import Question

Choices = Sequence[Mapping[str, str]]
"""One question's choices, each with its texts by name."""


def ranking_loss(scores: Tensor, answers: Tensor) -> Tensor:
    """`max(0, 1 - correct + wrong)`, summed over the wrong choices and averaged over the rows."""
    return functional.multi_margin_loss(scores, answers) * scores.shape[1]


_LOSSES: dict[str, Callable[..., Tensor]] = {"log": functional.cross_entropy, "ranking": ranking_loss}


class ChoiceModel(StoredModel):
    """`withhold` names texts that the model never sees, in training or afterwards."""

    first_label = 0
    """The number that the task gives to its first choice."""

    def __init__(
        self, vocab: Vocabulary, loss: str = "log", withhold: list[str] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(vocab, **kwargs)
        if loss not in _LOSSES:
            raise UserError(f"unknown loss '{loss}'; expected {' or '.join(_LOSSES)}")
        self._loss = loss
        self.withhold = frozenset(withhold or ())
        self._accuracy = ChoiceAccuracy()

    def choice_scores(self, questions: Sequence[Choices]) -> Tensor:
        """(questions, choices). A withheld text arrives empty."""
        raise NotImplementedError

    def length_fault(self, choices: Choices) -> str | None:
        """None if the question is read whole, or else by how much it is too long."""
        return None

    def visible(self, question: Question) -> Choices:
        require_texts("withhold", self.withhold, question.choices)
        return [{**choice, **dict.fromkeys(self.withhold, "")} for choice in question.choices]

    @overrides(check_signature=False)
    def forward(self, questions: list[QuestionField]) -> dict[str, Any]:
        """`probabilities` is (batch, choices)."""
        unlabelled = next((row for row in questions if row.question.answer is None), None)
        if unlabelled is not None and unlabelled.path is not None:
            cause = "has no labels, which training and evaluation need; `allennlp predict` needs none"
            raise InputError(unlabelled.path, None, cause)
        if len({len(row.question.choices) for row in questions}) > 1:
            raise UserError("the questions of a batch must have the same number of choices")
        visible = [self.visible(row.question) for row in questions]
        names = (row.question.id or dict(row.question.choices[0]) for row in questions)
        self._refuse_long(names, lambda: list(map(self.length_fault, visible)))
        scores = self.choice_scores(visible).float()
        probabilities = scores.detach().softmax(1)
        if unlabelled is not None:
            return {"probabilities": probabilities}
        answers = torch.tensor([row.question.answer for row in questions], device=scores.device)
        self._accuracy(probabilities, answers)
        return {
            "probabilities": probabilities,
            "loss": _LOSSES[self._loss](scores, answers),
            self.batch_weight_key: torch.tensor(len(questions)),
        }

    @overrides(check_signature=False)
    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        probabilities = output_dict["probabilities"]
        return {
            **{name: value for name, value in output_dict.items() if name != self.batch_weight_key},
            "label": (probabilities.argmax(1) + self.first_label).tolist(),
            "probabilities": probabilities.tolist(),
        }

    @overrides(check_signature=False)
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._accuracy.get_metric(reset)


def require_texts(setting: str, names: Iterable[str], choices: Choices) -> None:
    for name in sorted(set(names) - choices[0].keys()):
        raise UserError(f"{setting} names the text '{name}', but the data has {', '.join(choices[0])}")
