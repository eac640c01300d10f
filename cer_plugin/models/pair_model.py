"""What all pair models share: the loss, the metrics and the set of trained labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor
from torch.nn import functional

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.errors import UserError
from cer_plugin.metrics.relation_metrics import RelationMetrics
from cer_plugin.models.stored_model import StoredModel
from cer_plugin.nn.classifier import known_labels
from cer_plugin.nn.head import cause_log_odds
from cer_plugin.nn.packing import Indices
from cer_plugin.records import CAUSE, LABELS, NO_RELATION, Pair
from cer_plugin.sampling.expansion import Augmentation, Expansion, expand_batch

SCORED_KEY = "scored"
"""In the output for labelled rows: a `Scored`."""

Order = tuple[str, str]


class Scored(NamedTuple):
    """Every pair that counted in a batch's metrics."""

    targets: list[Pair]
    probabilities: np.ndarray
    """(targets, labels)"""
    beats_distractor: list[bool]
    """For each target that has a `rival`, in order. Empty in training without a `choice_weight`."""


class AddedPairs(Augmentation, FromParams):
    """A config's `training_pairs` or `evaluation_pairs`."""


class PairModel(StoredModel):
    """`one_way` puts every causal pair in cause-then-effect order, and learns it against negatives.

    `choice_weight` adds a training loss for scoring a row's distractor above its right alternative.
    """

    default_predictor = "sentence_pair"
    consistent = False

    def __init__(
        self,
        vocab: Vocabulary,
        training_pairs: AddedPairs | None = None,
        evaluation_pairs: AddedPairs | None = None,
        one_way: bool = False,
        seed: int = 0,
        choice_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.training_pairs = training_pairs or AddedPairs(reverse=not one_way)
        self.evaluation_pairs = evaluation_pairs or AddedPairs(reverse=not one_way)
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
        """Whether each sentence is too long to be read whole. A model with a limit overrides this."""
        return [False] * len(sentences)

    def length_faults(self, sentences: Sequence[str], first: Indices, second: Indices) -> list[str | None]:
        """For each pair, None if it is read whole, or else why not. Override it to name the limit."""
        cut = np.array(self.truncates(sentences))
        return [
            "has a text longer than the model reads" if long else None for long in cut[first] | cut[second]
        ]

    def temperature_to_fit(self) -> Tensor | None:
        """The scalar buffer that `pair_logits` divides by, if the trainer is to calibrate the model."""
        return None

    @property
    def trained_labels(self) -> tuple[str, ...]:
        return tuple(label for label, known in zip(LABELS, self._known().tolist(), strict=True) if known)

    def probabilities(self, logits: Tensor) -> Tensor:
        """A class that training never showed gets exactly 0."""
        return logits.float().masked_fill(~self._known(), -torch.inf).softmax(-1)

    def _known(self) -> Tensor:
        return known_labels(self.seen_labels, consistent=self.consistent)

    @overrides(check_signature=False)
    def forward(self, pairs: list[PairField]) -> dict[str, Any]:
        """`probabilities` is (batch, labels), for the rows as given; added pairs show only in the metrics."""
        given = [_order(row.pair) for row in pairs]
        batch = self.expand(pairs)
        rivals = batch.rivals if self.choice_weight or not self.training else []
        choices = [pair.cause_and_effect for both in rivals for pair in both]
        wanted = [*given, *map(_order, batch.targets)]
        if not self.training:
            wanted += [
                (pair.sentence2, pair.sentence1) for pair in batch.targets if pair.label != NO_RELATION
            ]
        place = {order: row for row, order in enumerate(dict.fromkeys(wanted + choices))}
        logits = self._logits_of(list(place))
        if self.training:
            self.seen_labels[_gold(batch.targets).tolist()] = True
        probabilities = self.probabilities(logits.detach() if batch.targets else logits)
        output = {"probabilities": probabilities[[place[order] for order in given]]}
        if not batch.targets:
            return output
        return output | {
            "loss": self._batch_loss(logits, place, batch.targets, choices, len(pairs)),
            SCORED_KEY: self._update_metrics(probabilities, place, batch.targets, choices),
            self.batch_weight_key: torch.tensor(len(batch.targets)),
        }

    def expand(self, rows: list[PairField]) -> Expansion:
        """`expand_batch` under this model's settings, for training or for evaluation."""
        augmentation = self.training_pairs if self.training else self.evaluation_pairs
        # From torch's generator, so that negatives follow the run's seed, and a recovered run repeats them.
        step_seed = int(torch.randint(2**62, ())) if self.training else None
        return expand_batch(rows, augmentation, seed=self.seed, step_seed=step_seed, one_way=self.one_way)

    def labelled_logits(self, targets: list[Pair]) -> tuple[Tensor, Tensor]:
        """Logits and label numbers. An untrained class is -inf, and pairs of that class are left out."""
        logits, known = self._logits_of(list(map(_order, targets))), self._known()
        gold = torch.from_numpy(_gold(targets)).to(logits.device)
        return logits.masked_fill(~known, -torch.inf)[known[gold]], gold[known[gold]]

    def _logits_of(self, orders: list[Order]) -> Tensor:
        numbers: dict[str, int] = {}
        indices = np.array([[numbers.setdefault(text, len(numbers)) for text in order] for order in orders])
        numbered = list(numbers), indices[:, 0], indices[:, 1]
        self._refuse_long(orders, lambda: self.length_faults(*numbered))
        return self.pair_logits(*numbered).float()

    def _batch_loss(
        self, logits: Tensor, place: dict[Order, int], targets: list[Pair], choices: list[Order], rows: int
    ) -> Tensor:
        """`choices` holds right and wrong alternatives in turn."""
        gold = torch.from_numpy(_gold(targets)).to(logits.device)
        loss = functional.cross_entropy(logits[[place[_order(pair)] for pair in targets]], gold)
        if not (self.training and choices):
            return loss
        odds = cause_log_odds(logits[[place[order] for order in choices]])
        return loss + self.choice_weight * functional.softplus(odds[1::2] - odds[0::2]).sum() / rows

    def _update_metrics(
        self, probabilities: Tensor, place: dict[Order, int], targets: list[Pair], choices: list[Order]
    ) -> Scored:
        # Row -1 stands for an order that was not computed.
        table = np.vstack([probabilities.cpu().numpy(), np.full(len(LABELS), np.nan)])
        own = table[[place[_order(pair)] for pair in targets]]
        mirrors = table[[place.get((pair.sentence2, pair.sentence1), -1) for pair in targets]]
        is_reversed = np.array([pair.reversed and not self.one_way for pair in targets])
        self._metrics(own, _gold(targets), is_reversed, mirrors, one_way=self.one_way)
        causal = table[[place[order] for order in choices], LABELS.index(CAUSE)]
        won = (causal[0::2] > causal[1::2]).tolist()
        self._metrics.count_choices(won)
        return Scored(targets, own, won)

    @overrides(check_signature=False)
    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        rows = output_dict["probabilities"].tolist()
        hidden = (self.batch_weight_key, SCORED_KEY)
        return {
            **{name: value for name, value in output_dict.items() if name not in hidden},
            "label": [LABELS[row.index(max(row))] for row in rows],
            "probabilities": [dict(zip(LABELS, row, strict=True)) for row in rows],
        }

    @overrides(check_signature=False)
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._metrics.get_metric(reset)


def _order(pair: Pair) -> Order:
    return pair.sentence1, pair.sentence2


def _gold(pairs: list[Pair]) -> np.ndarray:
    return np.array([LABELS.index(str(pair.label)) for pair in pairs], dtype=np.int64)
