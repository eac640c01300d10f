"""The reader for aNLI, and for COPA and e-CARE as multiple choice."""

from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance
from overrides import overrides

from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.dataset_readers.streaming import StreamingReader, path_and_options
from cer_plugin.errors import UserError
from cer_plugin.files.row import Row
from cer_plugin.files.text import PathLike
from cer_plugin.formats.choice_files import question_from_row, read_questions
from cer_plugin.records import Question
from cer_plugin.sampling.held_out import PARTS, part_of
from cer_plugin.sampling.pair_split import at_least_one


@DatasetReader.register("anli")
class AnliReader(StreamingReader):
    """Takes a file, or `{"path": FILE}` with `"labels": FILE`, `"part": "train" or "dev"`, or both."""

    @overrides(check_signature=False)
    def _read(self, file_path: Any) -> Iterator[Instance]:
        path, labels, part = path_and_options(file_path, ("labels", "part"))
        if part not in (None, *PARTS):
            raise UserError(f"unknown part '{part}'; expected {' or '.join(PARTS)}")
        everything = read_questions(path, labels, self.options)
        questions = (one for one in everything if part is None or part_of(one) == part)
        for question in self.shard_iterable(at_least_one(questions, path)):
            yield self.instance(question, path)

    @overrides(check_signature=False)
    def text_to_instance(
        self, obs1: str, obs2: str, hyp1: str, hyp2: str, label: int | None = None
    ) -> Instance:
        cells = {"obs1": obs1, "obs2": obs2, "hyp1": hyp1, "hyp2": hyp2, "label": label}
        return self.instance(question_from_row(Row.from_object(cells)))

    def instance(self, question: Question, path: PathLike | None = None) -> Instance:
        return Instance({"questions": QuestionField(question, path)})


@DatasetReader.register("anli_transformer_mc")
class TransformerMcReader(AnliReader):
    """aNLI for allennlp-models' `transformer_mc`: the first observation, then a hypothesis and the second."""

    def __init__(
        self, model_name: str, max_instances: int | None = None, serialization_dir: str | None = None
    ) -> None:
        from allennlp_models.mc.dataset_readers.transformer_mc import TransformerMCReader  # Slow to import.

        super().__init__(max_instances, serialization_dir)
        self._stock = TransformerMCReader(model_name)

    @overrides(check_signature=False)
    def text_to_instance(self, *args: Any, **kwargs: Any) -> Instance:
        """As the `transformer_mc` predictor calls it."""
        return self._stock.text_to_instance(*args, **kwargs)

    @overrides
    def instance(self, question: Question, path: PathLike | None = None) -> Instance:
        if "obs1" not in question.choices[0]:
            raise UserError(f"{path}: the anli_transformer_mc reader takes only aNLI")
        endings = [f"{choice['hypothesis']} {choice['obs2']}" for choice in question.choices]
        return self.text_to_instance(str(question.id), question.choices[0]["obs1"], endings, question.answer)
