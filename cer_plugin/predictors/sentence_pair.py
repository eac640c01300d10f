"""`sentence1` and `sentence2` in; `label` and `probabilities` out."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import torch
from allennlp.common.util import JsonDict, sanitize
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.dataset_readers.pair_field import PairField
from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.dataset_readers.streaming import local_copy
from cer_plugin.errors import UserError
from cer_plugin.files.row import Row
from cer_plugin.formats.pair_files import read_unlabelled_pairs
from cer_plugin.formats.plain_pairs import unlabelled_pair
from cer_plugin.models.pair_model import PairModel
from cer_plugin.models.pairs.pair_classifier import PairClassifier
from cer_plugin.records import Pair


@Predictor.register("sentence_pair")
class PairPredictor(Predictor):
    """With `attention`, each prediction also holds the maps of every layer that sees both sentences."""

    default_batch_size = 128

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, attention: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if not isinstance(model, PairModel):
            raise UserError(f"the sentence_pair predictor needs a pair model, not {type(model).__name__}")
        if attention and not isinstance(model, PairClassifier):
            raise UserError("only a pair_classifier has attention maps")
        self._attention = attention

    def predict(self, sentence1: str, sentence2: str) -> JsonDict:
        return self.predict_json({"sentence1": sentence1, "sentence2": sentence2})

    def read_inputs(self, path: str) -> Iterator[JsonDict]:
        """What `allennlp predict` reads its file with, so that errors have a line."""
        return (PairField(pair).to_json() for pair in read_unlabelled_pairs(local_copy(path)))

    @overrides(check_signature=False)
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return PairReader.instance(unlabelled_pair(Row.from_object(json_dict)))

    @overrides(check_signature=False)
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @overrides(check_signature=False)
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        if not instances:
            return []
        pairs: list[Pair] = [instance["pairs"].pair for instance in instances]
        with torch.no_grad():
            # Without labels, the model adds no reversed or negative pairs.
            output = self._model([PairField(Pair(pair.sentence1, pair.sentence2)) for pair in pairs])
            output = self._model.make_output_human_readable(output)
        cut = self._model.truncates([text for pair in pairs for text in (pair.sentence1, pair.sentence2)])
        return [
            {
                **({} if pair.id is None else {"id": pair.id}),
                "sentence1": pair.sentence1,
                "sentence2": pair.sentence2,
                "label": output["label"][index],
                "probabilities": output["probabilities"][index],
                "truncated": cut[2 * index] or cut[2 * index + 1],
                **({"attention": self._attention_maps(pair)} if self._attention else {}),
            }
            for index, pair in enumerate(pairs)
        ]

    @torch.no_grad()
    def _attention_maps(self, pair: Pair) -> dict[str, Any]:
        return sanitize(asdict(self._model.encoder.attention_maps(pair.sentence1, pair.sentence2)))
