"""What this plugin's readers share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.common.file_utils import cached_path
from allennlp.data import DatasetReader

from cer_plugin.errors import UserError
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.settings import missing_data


class StreamingReader(DatasetReader):
    """Its `_read` must pass the rows through `shard_iterable`, before it makes instances of them.

    The arguments from `encoding` on are those of `ReadOptions`.
    """

    def __init__(
        self,
        max_instances: int | None = None,
        serialization_dir: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        first: str | None = None,
        second: str | None = None,
        label_column: str | None = None,
        labels: dict[str, str] | None = None,
        label_all: str | None = None,
    ) -> None:
        super().__init__(
            max_instances=max_instances,
            manual_distributed_sharding=True,
            manual_multiprocess_sharding=True,
            serialization_dir=serialization_dir,
        )
        self.options = ReadOptions(
            encoding=encoding,
            sheet=sheet,
            first=first,
            second=second,
            label_column=label_column,
            labels=labels,
            label_all=label_all,
        )


def local_copy(path: Any) -> Any:
    """Like AllenNLP's own readers, these take a URL."""
    return cached_path(path) if isinstance(path, str) and "://" in path else path


def path_and_options(data_path: Any, options: Sequence[str]) -> list[Any]:
    """From a file, or an object with `path` and some of `options`."""
    given = dict(data_path) if hasattr(data_path, "keys") else {"path": data_path}
    if "path" not in given or given.keys() - {"path", *options}:
        optional = " and ".join(f"'{option}'" for option in options)
        raise UserError(f"the data is a file, or an object with 'path' and {optional}; found {given}")
    path, *settings = (local_copy(given.get(key)) for key in ("path", *options))
    if not (file := Path(path).expanduser()).exists():
        raise missing_data(file)
    return [path, *settings]
