"""The reader for every published ARCT file."""

from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance
from overrides import overrides

from cer_plugin.dataset_readers.pairs import local_copy
from cer_plugin.dataset_readers.question_field import QuestionField
from cer_plugin.errors import UserError
from cer_plugin.formats.arct import Argument, argument_from_row, read_arguments
from cer_plugin.formats.row import Row
from cer_plugin.formats.text import PathLike


@DatasetReader.register("arct")
class ArctReader(DatasetReader):
    """Takes a file, or `{"path": FILE, "truth": FILE}` where the labels lie apart."""

    def __init__(self, max_instances: int | None = None, serialization_dir: str | None = None) -> None:
        super().__init__(
            max_instances=max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )

    @overrides(check_signature=False)
    def _read(self, file_path: Any) -> Iterator[Instance]:
        files = dict(file_path) if hasattr(file_path, "keys") else {"path": file_path}
        if "path" not in files or files.keys() - {"path", "truth"}:
            raise UserError(f"ARCT data is a file, or an object with 'path' and 'truth'; found {files}")
        path = local_copy(files["path"])
        for argument in self.shard_iterable(read_arguments(path, local_copy(files.get("truth")))):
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
