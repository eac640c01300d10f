"""`text` in; the same row with its `links` out."""

from collections.abc import Iterator

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from cer_plugin.dataset_readers.streaming import local_copy
from cer_plugin.errors import UserError
from cer_plugin.files.header import Layout
from cer_plugin.files.read_options import NO_OPTIONS
from cer_plugin.files.row import Row
from cer_plugin.files.tables import read_rows
from cer_plugin.graph.extractor import CausalExtractor
from cer_plugin.models.pair_model import PairModel
from cer_plugin.scoring.inputs import make_room
from cer_plugin.scoring.scorer import CausalScorer


@Predictor.register("causal_links")
class CausalLinksPredictor(Predictor):
    """Any pair model scores the links. With `implied`, it also suggests links that have no marker."""

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, implied: bool = False
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if not isinstance(model, PairModel):
            raise UserError(f"the causal_links predictor needs a pair model, not {type(model).__name__}")
        scorer = CausalScorer(model, model.seen_labels.device, cache_megabytes=0, progress=False)
        self._extractor = CausalExtractor(scorer, implied=implied)

    def predict(self, text: str) -> JsonDict:
        return self.predict_json({"text": text})

    def read_inputs(self, path: str) -> Iterator[JsonDict]:
        """What `allennlp predict` reads its file with, so that errors have a line."""
        options = getattr(self._dataset_reader, "options", NO_OPTIONS)
        for row in read_rows(local_copy(path), [Layout(("text",))], options):
            _text_of(row)
            yield row.as_typed()

    @overrides(check_signature=False)
    def predict_json(self, inputs: JsonDict) -> JsonDict:
        links = self._extractor.extract(_text_of(Row.from_object(inputs)))
        names = make_room(inputs, ["links"])
        kept = {names.get(name, name): cell for name, cell in inputs.items()}
        return {**kept, "links": [link.to_json() for link in links]}

    @overrides(check_signature=False)
    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return list(map(self.predict_json, inputs))


def _text_of(row: Row) -> str:
    """With its spaces, as the offsets count them. An empty text has no links, and is no error."""
    if row.count_of(["text"]) and row.get("text") is None:
        return ""
    row.text("text")
    return row.cells["text"]
