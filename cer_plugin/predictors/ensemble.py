"""An ensemble of choice models answers in the words of its members' task."""

from typing import Any

from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor

from cer_plugin.errors import UserError
from cer_plugin.models.ensembles.voting import ChoiceEnsemble, task_of


@Predictor.register("choice_ensemble", constructor="for_task")
class ChoiceEnsemblePredictor(Predictor):
    """AllenNLP picks a predictor by the model's class, but here the task is known only once it is loaded."""

    @classmethod
    def for_task(cls, model: Model, dataset_reader: DatasetReader, **settings: Any) -> Predictor:
        if not isinstance(model, ChoiceEnsemble):
            raise UserError(f"the choice_ensemble predictor needs an ensemble, not {type(model).__name__}")
        return Predictor.by_name(task_of(model))(model, dataset_reader, **settings)
