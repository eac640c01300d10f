"""The reader for every published ARCT file."""

from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance
from overrides import overrides

from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.dataset_readers.streaming import StreamingReader, path_and_options
from cer_plugin.files.row import Row
from cer_plugin.files.text import PathLike
from cer_plugin.formats.arct import Argument, argument_from_row, read_arguments


@DatasetReader.register("arct")
class ArctReader(StreamingReader):
    """Takes a file, or `{"path": FILE, "truth": FILE}` where the labels lie apart."""

    @overrides(check_signature=False)
    def _read(self, file_path: Any) -> Iterator[Instance]:
        path, truth = path_and_options(file_path, ["truth"])
        for argument in self.shard_iterable(read_arguments(path, truth, self.options)):
            yield self.instance(argument, path)

    @overrides(check_signature=False)
    def text_to_instance(
        self, reason: str, claim: str, warrant0: str, warrant1: str, label: int | None = None
    ) -> Instance:
        cells = {"reason": reason, "claim": claim, "warrant0": warrant0, "warrant1": warrant1, "label": label}
        return self.instance(argument_from_row(Row.from_object(cells)))

    @staticmethod
    def instance(argument: Argument, path: PathLike | None = None) -> Instance:
        return Instance({"questions": QuestionField(argument.question, path)})
