"""`obs1`, `obs2`, `hyp1` and `hyp2` in, or a COPA or e-CARE row; `label` and `probabilities` out."""

from collections.abc import Iterator
from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.dataset_readers.anli import AnliReader
from cer_plugin.dataset_readers.streaming import local_copy
from cer_plugin.errors import UserError
from cer_plugin.files.row import Row
from cer_plugin.formats.choice_files import question_from_row, read_unlabelled_questions
from cer_plugin.models.choosers.choice_model import ChoiceModel
from cer_plugin.predictors.choice import ChoicePredictor
from cer_plugin.scoring.rows import answered


@Predictor.register("anli")
class AnliPredictor(ChoicePredictor):
    """A label is numbered as the input's own format numbers it."""

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, truncate: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen, truncate)
        if not isinstance(model, ChoiceModel) or not isinstance(dataset_reader, AnliReader):
            raise UserError(f"the anli predictor needs an aNLI model, not {type(model).__name__}")

    def predict(self, obs1: str, obs2: str, hyp1: str, hyp2: str) -> JsonDict:
        return self.predict_json({"obs1": obs1, "obs2": obs2, "hyp1": hyp1, "hyp2": hyp2})

    def read_inputs(self, path: str) -> Iterator[JsonDict]:
        """What `allennlp predict` reads its file with, so that errors have a line."""
        return (
            dict(question.cells)
            for question in read_unlabelled_questions(local_copy(path), self._read_options)
        )

    @overrides(check_signature=False)
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._dataset_reader.instance(question_from_row(Row.from_object(json_dict), labelled=False))

    @overrides(check_signature=False)
    def _row(self, question: Any, answer: JsonDict) -> JsonDict:
        numbered = {"label": answer["label"] + question.first_label} if "label" in answer else {}
        return answered(question.cells, answer | numbered)
