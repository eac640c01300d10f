"""What all pair models share: augmentation, the loss, the metrics and the set of trained labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor
from torch.nn import functional

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.errors import UserError
from cer_plugin.metrics.relation_metrics import RelationMetrics
from cer_plugin.models.augmentation import Augmentation
from cer_plugin.models.stored_model import StoredModel
from cer_plugin.nn.head import cause_log_odds
from cer_plugin.nn.packing import Indices
from cer_plugin.records import CAUSE, EFFECT, LABELS, MIRROR_COLUMNS, NO_RELATION, Pair

CHOICES_KEY = "beats_distractor"
"""In the output: for each labelled row that has a distractor, whether the right alternative scored higher."""


class PairModel(StoredModel):
    """`one_way` puts every causal pair in cause-then-effect order, and learns it against negatives.

    `choice_weight` adds a training loss for scoring a row's distractor above its right alternative.
    """

    default_predictor = "sentence_pair"
    consistent = False

    def __init__(
        self,
        vocab: Vocabulary,
        training_pairs: Augmentation | None = None,
        evaluation_pairs: Augmentation | None = None,
        one_way: bool = False,
        seed: int = 0,
        choice_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.training_pairs = training_pairs or Augmentation(reverse=not one_way)
        self.evaluation_pairs = evaluation_pairs or Augmentation(reverse=not one_way)
        if one_way and (self.training_pairs.reverse or self.evaluation_pairs.reverse):
            raise UserError("one_way needs reverse: false in training_pairs and evaluation_pairs")
        self.one_way = one_way
        self.seed = seed
        self.choice_weight = choice_weight
        self._metrics = RelationMetrics()
        self.seen_labels: Tensor
        self.register_buffer("seen_labels", torch.zeros(len(LABELS), dtype=torch.bool))

    def pair_logits(self, sentences: Sequence[str], first: Indices, second: Indices) -> Tensor:
        """(pairs, labels) for the ordered pairs (sentences[first[i]], sentences[second[i]])."""
        raise NotImplementedError

    def truncates(self, sentences: Sequence[str]) -> list[bool]:
        raise NotImplementedError

    @property
    def trained_labels(self) -> tuple[str, ...]:
        return tuple(label for label, known in zip(LABELS, self._known().tolist(), strict=True) if known)

    def probabilities(self, logits: Tensor) -> Tensor:
        """A class that training never showed gets exactly 0."""
        return logits.float().masked_fill(~self._known(), -torch.inf).softmax(-1)

    def _known(self) -> Tensor:
        seen = self.seen_labels | self.seen_labels[MIRROR_COLUMNS] if self.consistent else self.seen_labels
        return seen | ~seen.any()

    @overrides(check_signature=False)
    def forward(self, pairs: list[PairField]) -> dict[str, Any]:
        """`probabilities` is (batch, labels), for the rows as given; added pairs show only in the metrics."""
        given = [(row.pair.sentence1, row.pair.sentence2) for row in pairs]
        targets = self._targets(pairs)
        wanted = [*given, *((pair.sentence1, pair.sentence2) for pair in targets)]
        if not self.training:
            wanted += [(pair.sentence2, pair.sentence1) for pair in targets if pair.label != NO_RELATION]
        choices = _choices(pairs) if targets and (self.choice_weight or not self.training) else []
        wanted += choices
        place = {order: index for index, order in enumerate(dict.fromkeys(wanted))}
        logits = self._logits_of(list(place)).float()
        if not targets:
            return {"probabilities": self.probabilities(logits)[[place[order] for order in given]]}

        gold = np.array([LABELS.index(str(pair.label)) for pair in targets])
        rows = [place[pair.sentence1, pair.sentence2] for pair in targets]
        if self.training:
            self.seen_labels[np.unique(gold).tolist()] = True
        probabilities = self.probabilities(logits.detach())
        # Row -1 stands for an order that was not computed.
        table = np.vstack([probabilities.cpu().numpy(), np.full(len(LABELS), np.nan)])
        mirrors = [place.get((pair.sentence2, pair.sentence1), -1) for pair in targets]
        is_reversed = np.array([pair.reversed and not self.one_way for pair in targets])
        self._metrics(table[rows], gold, is_reversed, table[mirrors], one_way=self.one_way)
        choice_rows = [place[order] for order in choices]
        causal = table[choice_rows, LABELS.index(CAUSE)]
        won = (causal[0::2] > causal[1::2]).tolist()
        self._metrics.count_choices(won)

        loss = functional.cross_entropy(logits[rows], torch.from_numpy(gold).to(logits.device))
        if self.training and choices:
            odds = cause_log_odds(logits[choice_rows])
            loss = loss + self.choice_weight * functional.softplus(odds[1::2] - odds[0::2]).sum() / len(pairs)
        return {
            "probabilities": probabilities[[place[order] for order in given]],
            CHOICES_KEY: won,
            "loss": loss,
            self.batch_weight_key: torch.tensor(len(targets)),
        }

    def labelled_logits(self, pairs: list[PairField]) -> tuple[Tensor, Tensor]:
        """The logits and label numbers of the rows and the pairs added to them. Unknown classes are -inf."""
        targets = self._targets(pairs)
        logits = self._logits_of([(pair.sentence1, pair.sentence2) for pair in targets]).float()
        gold = torch.tensor([LABELS.index(str(pair.label)) for pair in targets], device=logits.device)
        known = self._known()
        return logits.masked_fill(~known, -torch.inf)[known[gold]], gold[known[gold]]

    def _logits_of(self, orders: list[tuple[str, str]]) -> Tensor:
        numbers: dict[str, int] = {}
        indices = np.array([[numbers.setdefault(text, len(numbers)) for text in order] for order in orders])
        return self.pair_logits(list(numbers), indices[:, 0], indices[:, 1])

    def _targets(self, batch: list[PairField]) -> list[Pair]:
        """The pairs to learn from or be scored on; none for a batch that is only to be predicted."""
        unlabelled = next((row for row in batch if row.pair.label is None), None)
        if unlabelled is not None:
            if unlabelled.split is not None:
                unlabelled.split.require_labels()
            return []
        if self.one_way:
            batch = [
                PairField(row.pair.mirrored(), row.split) if row.pair.label == EFFECT else row
                for row in batch
            ]
        if self.training:
            # From torch's generator, so that negatives change with each step and follow the run's seed.
            seed = self.seed + int(torch.randint(2**62, ()))
            extra = self.training_pairs.extra_pairs(batch, seed, in_batch=True)
        else:
            extra = self.evaluation_pairs.extra_pairs(batch, self.seed, in_batch=False)
        return [*(row.pair for row in batch), *extra]

    @overrides(check_signature=False)
    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        rows = output_dict["probabilities"].tolist()
        hidden = (self.batch_weight_key, CHOICES_KEY)
        return {
            **{name: value for name, value in output_dict.items() if name not in hidden},
            "label": [LABELS[row.index(max(row))] for row in rows],
            "probabilities": [dict(zip(LABELS, row, strict=True)) for row in rows],
        }

    @overrides(check_signature=False)
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._metrics.get_metric(reset)


def _choices(batch: list[PairField]) -> list[tuple[str, str]]:
    """For each row with a distractor: the row and then its rival, both cause first."""
    return [pair.cause_and_effect for row in batch if (rival := row.pair.rival) for pair in (row.pair, rival)]
