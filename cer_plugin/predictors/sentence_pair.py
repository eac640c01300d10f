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

from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.dataset_readers.streaming import local_copy
from cer_plugin.errors import UserError
from cer_plugin.files.row import Row
from cer_plugin.formats.pair_files import read_unlabelled_pairs
from cer_plugin.formats.plain_pairs import unlabelled_pair
from cer_plugin.models.pair_model import PairModel
from cer_plugin.predictors.reporting import ReportingPredictor
from cer_plugin.records import Pair
from cer_plugin.scoring.rows import cells_of, score_rows
from cer_plugin.scoring.scorer import CausalScorer


class _ReadRow(dict):
    """AllenNLP wants JSON from `read_inputs`. This keeps the pair that it was made from, with its line."""

    def __init__(self, pair: Pair) -> None:
        super().__init__(cells_of(pair))
        self.pair = pair


@Predictor.register("sentence_pair")
class PairPredictor(ReportingPredictor):
    """With `attention`, each prediction also holds the maps of every layer that sees both sentences."""

    default_batch_size = 512

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        attention: bool = False,
        truncate: bool = False,
    ) -> None:
        super().__init__(model, dataset_reader, frozen, truncate)
        if not isinstance(model, PairModel):
            raise UserError(f"the sentence_pair predictor needs a pair model, not {type(model).__name__}")
        self._scorer = CausalScorer(model, model.seen_labels.device, cache_megabytes=0, progress=False)
        self._attention = attention

    def predict(self, sentence1: str, sentence2: str) -> JsonDict:
        return self.predict_json({"sentence1": sentence1, "sentence2": sentence2})

    def read_inputs(self, path: str) -> Iterator[JsonDict]:
        """What `allennlp predict` reads its file with, so that errors have a line."""
        return map(_ReadRow, read_unlabelled_pairs(local_copy(path), self._read_options))

    @overrides(check_signature=False)
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        if isinstance(json_dict, _ReadRow):
            return PairReader.instance(json_dict.pair)
        return PairReader.instance(unlabelled_pair(Row.from_object(json_dict)))

    @overrides(check_signature=False)
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        rows = list(
            score_rows(self._scorer, (instance["pairs"].pair for instance in instances), self._errors)
        )
        for row in rows:
            if self._attention and "error" not in row:
                row["attention"] = self._attention_maps(row["sentence1"], row["sentence2"])
        return rows

    @torch.no_grad()
    def _attention_maps(self, sentence1: str, sentence2: str) -> dict[str, Any]:
        return sanitize(asdict(self._scorer.network.attention_maps(sentence1, sentence2)))
