"""What a student learns from a batch: each row's answer, and that other rows' effects are not its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.head import cause_log_odds
from cer_plugin.records import MIRROR_COLUMNS

_CAUSE, _EFFECT, _NONE = range(3)
# What sentence-transformers trains its embeddings with.
_COSINE_SCALE = 20
_MASKED = -1e4


@dataclass(frozen=True)
class Lesson:
    """A row, turned so that its likelier cause is first."""

    cause: str
    effect: str
    answer: np.ndarray
    """The probability of each label."""
    source: str = ""
    wrong: tuple[str, str] | None = None
    """The row with its wrong alternative in place."""

    @classmethod
    def turned(
        cls, first: str, second: str, answer: np.ndarray, source: str, wrong: tuple[str, str] | None
    ) -> "Lesson":
        if answer[_EFFECT] > answer[_CAUSE]:
            return cls(second, first, answer[MIRROR_COLUMNS], source, wrong)
        return cls(first, second, answer, source, wrong)


@dataclass(frozen=True)
class StudentLoss:
    """The weight of each term beside the cross-entropy with the row's answer. See docs/distillation.md."""

    direction: float = 0.5
    unrelated: float = 0.4
    choice: float = 1.5
    ranking: float = 0.5
    embedding: float = 0.3
    rivals: int = 6

    def __call__(self, network: ClassifierNetwork, lessons: Sequence[Lesson]) -> Tensor:
        lessons = sorted(lessons, key=lambda lesson: lesson.source)
        numbers: dict[str, int] = {}
        orders = [(row.cause, row.effect) for row in lessons] + [row.wrong for row in lessons if row.wrong]
        pairs = np.array([[numbers.setdefault(text, len(numbers)) for text in order] for order in orders])
        encoded = network.encoder.encode(network.encoder.tokenizer(list(numbers)))
        tensor, count = encoded.spans.tensor, len(lessons)
        causes, effects = pairs[:count].T

        # Two rows that share a sentence may be true of each other.
        shares = (pairs[:count, None, :, None] == pairs[None, :count, None, :]).any((2, 3))
        vectors = functional.normalize(encoded.spans.mean(encoded.values).float())
        cosines = vectors[tensor(causes)] @ vectors[tensor(effects)].T
        nearest = cosines.detach().masked_fill(tensor(shares), -2).topk(min(self.rivals, count)).indices
        # Sorted by source, the row before is a stranger of the same style.
        others = np.column_stack([np.roll(np.arange(count), 1), nearest.cpu().numpy()])
        is_shared = tensor(np.take_along_axis(shares, others, 1))

        first = np.concatenate([pairs[:, 0], causes.repeat(others.shape[1])])
        second = np.concatenate([pairs[:, 1], effects[others].ravel()])
        logits = network.head(network.encoder, encoded, first, second)
        own, wrong, crossed = logits.split([count, len(pairs) - count, others.size])
        answers = tensor(np.stack([row.answer for row in lessons])).float()
        linked = 1 - answers[:, _NONE]

        direction = _cross_entropy(own[:, :_NONE], functional.normalize(answers[:, :_NONE], p=1))
        unrelated = -crossed[:: others.shape[1]].log_softmax(1)[:, _NONE] * ~is_shared[:, 0]
        odds = cause_log_odds(own)
        has_wrong = tensor(np.flatnonzero([row.wrong is not None for row in lessons]))
        choice = functional.softplus(cause_log_odds(wrong) - odds[has_wrong])
        rival_odds = cause_log_odds(crossed).view(others.shape).masked_fill(is_shared, _MASKED)[:, 1:]
        ranking = -torch.column_stack([odds, rival_odds]).log_softmax(1)[:, 0]
        scaled = (_COSINE_SCALE * cosines).masked_fill(tensor(shares & ~np.eye(count, dtype=bool)), _MASKED)
        embedding = -(scaled.log_softmax(0).diag() + scaled.log_softmax(1).diag()) / 2
        rows = (
            _cross_entropy(own, answers)
            + self.direction * (1 - linked) * direction
            + self.unrelated * unrelated
            + linked * (self.ranking * ranking + self.embedding * embedding)
        )
        wrong_is_unrelated = -wrong.log_softmax(1)[:, _NONE]
        return (rows.sum() + (self.choice * choice + self.unrelated * wrong_is_unrelated).sum()) / count


def _cross_entropy(logits: Tensor, answers: Tensor) -> Tensor:
    return functional.cross_entropy(logits, answers, reduction="none")
