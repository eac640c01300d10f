"""`reason`, `claim`, `warrant0` and `warrant1` in; `label` and `probabilities` out."""

from collections.abc import Iterator

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.dataset_readers.arct import ArctReader
from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.dataset_readers.streaming import local_copy
from cer_plugin.errors import UserError
from cer_plugin.files.row import Row
from cer_plugin.formats.arct import LAYOUT, Argument, read_unlabelled_arguments, unlabelled_argument
from cer_plugin.models.choosers.arct_lstm import ArctLstm
from cer_plugin.models.choosers.choice_model import Choices
from cer_plugin.predictors.choice import ChoicePredictor
from cer_plugin.records import PosedQuestion, Question
from cer_plugin.scoring.rows import answered


@Predictor.register("arct")
class ArctPredictor(ChoicePredictor):
    """For `arct_lstm`, each prediction also holds the `attention` over the reason."""

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, truncate: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen, truncate)
        if not isinstance(dataset_reader, ArctReader):
            raise UserError(f"the arct predictor needs an ARCT model, not {type(model).__name__}")

    def predict(self, reason: str, claim: str, warrant0: str, warrant1: str) -> JsonDict:
        return self.predict_json(dict(zip(LAYOUT.columns, (reason, claim, warrant0, warrant1), strict=True)))

    def read_inputs(self, path: str) -> Iterator[JsonDict]:
        """What `allennlp predict` reads its file with, so that errors have a line."""
        return map(_to_json, read_unlabelled_arguments(local_copy(path), self._read_options))

    @overrides(check_signature=False)
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        argument = unlabelled_argument(Row.from_object(json_dict))
        question = PosedQuestion(argument.question.choices, cells=_to_json(argument), first_label=0)
        return Instance({"questions": QuestionField(question)})

    @overrides
    def _answers(self, questions: list[Choices]) -> list[JsonDict]:
        answers = super()._answers(questions)
        if isinstance(self._model, ArctLstm):
            weights = self._model.reason_attention(questions)
            return [answer | {"attention": row} for answer, row in zip(answers, weights, strict=True)]
        return answers

    @overrides
    def _row(self, question: Question, answer: JsonDict) -> JsonDict:
        if isinstance(question, PosedQuestion):
            return answered(question.cells, answer)
        return answered(_to_json(Argument.of_question(question)), answer)


def _to_json(argument: Argument) -> JsonDict:
    cells = {name: getattr(argument, name) for name in ("id", *LAYOUT.columns)}
    return {**{name: cell for name, cell in cells.items() if cell is not None}, **argument.columns}
