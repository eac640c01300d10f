"""Scores an archive as `allennlp evaluate` does, and keeps the prediction for every item that counted."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from allennlp.data import Batch, Instance
from allennlp.models import Model
from allennlp.models.archival import Archive, load_archive
from allennlp.nn.util import move_to_device
from more_itertools import chunked

from cer_plugin.errors import UserError
from cer_plugin.experiments.sweep import provenance
from cer_plugin.experiments.sweep.records import (
    EvaluationRecord,
    PlannedEvaluation,
    text_checksum,
    write_predictions,
)
from cer_plugin.models.choosers.choice_model import ChoiceModel
from cer_plugin.models.pair_model import SCORED_KEY, PairModel
from cer_plugin.records import LABELS, PosedQuestion

Item = dict[str, Any]

_DEFAULT_BATCH_SIZE = 32
# What allennlp-models' classifiers and multiple-choice models call these.
_GOLD_FIELDS = ("label", "correct_alternative")
_SCORE_KEYS = ("probabilities", "probs", "label_probs")


class ArchiveEvaluator:
    """Loads the archive again only when the overrides change."""

    def __init__(self, path: Path, device: int, one_batch: bool = False) -> None:
        self._path, self._device, self._one_batch = path, device, one_batch
        self._loaded: tuple[dict[str, Any], Archive] | None = None

    def evaluate(self, name: str, evaluation: PlannedEvaluation, record: Path) -> None:
        archive = self._archive(evaluation.overrides)
        model, reader = archive.model.eval(), archive.validation_dataset_reader
        model.get_metrics(reset=True)  # An evaluation that failed may have left counts behind.
        config = archive.config.as_dict(quiet=True)
        if "validation_dataset_reader" not in config and "max_instances" not in str(evaluation.overrides):
            reader.max_instances = None  # That limit is on the training data.
        batches = chunked(reader.read(evaluation.data), _batch_size(config))
        scorer = _scorer_for(model, self._device)
        count = write_predictions(record, scorer.items(islice(batches, 1 if self._one_batch else None)))
        if not count:
            raise UserError(f"{evaluation.data} gave nothing to score")
        metrics = model.get_metrics(reset=True) | scorer.loss()
        if "acc" in metrics:  # As allennlp-models' multiple-choice models call it.
            metrics.setdefault("accuracy", metrics["acc"])
        EvaluationRecord(
            name=name,
            data=evaluation.data,
            overrides=evaluation.overrides,
            checksums=evaluation.checksums,
            versions=provenance.versions(),
            metrics={key: float(value) if math.isfinite(value) else None for key, value in metrics.items()},
            items=count,
        ).write(record)

    def _archive(self, overrides: dict[str, Any]) -> Archive:
        if self._loaded is None or self._loaded[0] != overrides:
            self._loaded = None  # So that two models are never in memory.
            self._loaded = overrides, load_archive(self._path, self._device, overrides)
        return self._loaded[1]


def _batch_size(config: dict[str, Any]) -> int:
    return batch_size_of(config.get("validation_data_loader") or config.get("data_loader") or {})


def batch_size_of(loader: dict[str, Any]) -> int:
    return loader.get("batch_size") or loader.get("batch_sampler", {}).get("batch_size", _DEFAULT_BATCH_SIZE)


class _Scorer:
    """For any AllenNLP classifier. An item's `key` matches it across systems.

    Items with one `group` are not independent, and count as one in a test.
    """

    def __init__(self, model: Model, device: int) -> None:
        self._model, self._device = model, device
        self._loss = self._weight = 0.0

    def items(self, batches: Iterable[list[Instance]]) -> Iterator[Item]:
        rows = (row for batch in batches for row in zip(batch, self._forward(batch)[0], strict=True))
        for position, (instance, scores) in enumerate(rows):
            predicted = scores.index(max(scores))
            yield {"key": position, "group": position, **self._describe(instance, predicted, scores)}

    def _describe(self, instance: Instance, predicted: int, scores: list[float]) -> Item:
        field = next((instance[name] for name in _GOLD_FIELDS if name in instance), None)
        if field is None:
            raise UserError(f"the data has no labels: expected a field named {' or '.join(_GOLD_FIELDS)}")
        return {"gold": int(field.as_tensor({})), "predicted": predicted, "probabilities": scores}

    def _forward(self, instances: list[Instance]) -> tuple[list[list[float]], dict[str, Any]]:
        """Each row's probabilities, and the model's whole output."""
        batch = Batch(instances)
        batch.index_instances(self._model.vocab)
        with torch.no_grad():
            output = self._model(**move_to_device(batch.as_tensor_dict(), self._device))
        if output.get("loss") is not None:
            weight = float(output.get(getattr(self._model, "batch_weight_key", ""), len(instances)))
            self._loss += float(output["loss"]) * weight
            self._weight += weight
        scores = next((output[key] for key in _SCORE_KEYS if key in output), None)
        if scores is None and "logits" not in output:
            raise UserError(f"the model's output has neither logits nor {' or '.join(_SCORE_KEYS)}")
        scores = output["logits"].float().softmax(-1) if scores is None else scores
        if scores.isnan().any():
            raise UserError("the model's scores are NaN")
        return scores.tolist(), output

    def loss(self) -> dict[str, float]:
        return {"loss": self._loss / self._weight} if self._weight else {}


class _ChoiceScorer(_Scorer):
    def _describe(self, instance: Instance, predicted: int, scores: list[float]) -> Item:
        question = instance["questions"].question
        # The adversarial and swapped sets repeat a question under its id.
        named = {} if question.id is None else {"id": question.id, "group": f"id {question.id}"}
        is_posed = isinstance(question, PosedQuestion)
        cells = question.cells if is_posed else question.choices[0]
        return {
            **named,
            "gold": question.answer,
            "predicted": predicted,
            "probabilities": scores,
            "first_label": question.first_label if is_posed else 0,
            "texts": {name: text_checksum(str(text)) for name, text in cells.items() if " " in str(text)},
        }


class _PairScorer(_Scorer):
    """The model's reversed and negative pairs are items too."""

    def items(self, batches: Iterable[list[Instance]]) -> Iterator[Item]:
        seen = Counter[str]()
        for batch in batches:
            scored = self._forward(batch)[1][SCORED_KEY]
            won = iter(scored.beats_distractor)
            for pair, scores in zip(scored.targets, scored.probabilities.tolist(), strict=True):
                sentences = [pair.sentence1, pair.sentence2]
                key = provenance.digest([*sentences, pair.label])[:16]
                seen[key] += 1
                yield {
                    "key": f"{key}-{seen[key]}",
                    "group": provenance.digest(sorted(sentences))[:16],
                    "sentence1": sentences[0],
                    "sentence2": sentences[1],
                    "reversed": pair.reversed,
                    "gold": pair.label,
                    "predicted": LABELS[scores.index(max(scores))],
                    "probabilities": dict(zip(LABELS, scores, strict=True)),
                    **({"beats_distractor": next(won)} if pair.rival else {}),
                }


def _scorer_for(model: Model, device: int) -> _Scorer:
    if isinstance(model, PairModel):
        return _PairScorer(model, device)
    return (_ChoiceScorer if isinstance(model, ChoiceModel) else _Scorer)(model, device)
