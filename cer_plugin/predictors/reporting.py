"""What every predictor of this plugin does with a row that it cannot score."""

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.files.read_options import NO_OPTIONS
from cer_plugin.scoring.rows import RowErrors


class ReportingPredictor(Predictor):
    """From Python, a text past the model's window raises an error. With `truncate`, it is cut and marked.

    `allennlp predict` calls `start_file` and `finish`; between them, such a row is answered with `error`.
    """

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, truncate: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._read_options = getattr(dataset_reader, "options", NO_OPTIONS)
        self._truncate = truncate
        self._errors = RowErrors(truncate=truncate, option="truncate=True")

    def start_file(self, path: str) -> None:
        self._errors = RowErrors(path, truncate=self._truncate)

    def finish(self) -> None:
        self._errors.finish()

    @overrides(check_signature=False)
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]
