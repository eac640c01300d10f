"""A model whose archive holds everything that it needs."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides

from cer_plugin.errors import UserError
from cer_plugin.files import archive_manifest
from cer_plugin.files.row import excerpt
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.models.source_archive import Start
from cer_plugin.nn.backbone import Backbone
from cer_plugin.nn.tokenizer import too_long

logger = logging.getLogger(__name__)

_TRUNCATE_OPTION = """--overrides '{"model.truncate": true}'"""


class Structure(Protocol):
    """A part of a model that is neither a weight nor a setting, such as a tokenizer."""

    def save_structure(self, folder: Path) -> None: ...


_Part = TypeVar("_Part", bound=Structure)


class StoredModel(Model):
    """`restoring` is set by `load_archive`, not by configs: the weights are about to be loaded.

    With `truncate`, evaluation cuts a text that is past the model's window, where it would stop.
    """

    batch_weight_key = "loss_weight"
    reduces_metrics_at_end = True
    trained_on_sample = False
    needs_training = True
    """False if its answers mean something as soon as it is built."""

    def __init__(
        self, vocab: Vocabulary, restoring: bool = False, truncate: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(vocab, **kwargs)
        self._restoring, self._truncate = restoring, truncate
        self._is_in_training_run = False
        self._folder = Path(self.serialization_dir) if self.serialization_dir else None
        self._structures: list[Structure] = []
        if self._folder and restoring:
            self.trained_on_sample = archive_manifest.trained_on_sample(self._folder)

    @classmethod
    @overrides(check_signature=False)
    def _load(cls, config: Params, *args: Any, **kwargs: Any) -> Model:
        config["model"]["restoring"] = True
        return super()._load(config, *args, **kwargs)

    def join_training_run(self) -> None:
        """A run cuts its training text, and a long validation row must not end it hours in."""
        self._is_in_training_run = True

    def write_structure(self, model_folder: Path) -> None:
        """Write all that an archive of this folder needs beside the config, vocabulary and weights."""
        archive_manifest.write(model_folder, trained_on_sample=self.trained_on_sample)
        for part in self._structures:
            part.save_structure(model_folder / archive_manifest.FOLDER)

    def _stored(self, build: Callable[[], _Part], load: Callable[[Path], _Part]) -> _Part:
        """A part that is loaded from the archive when restoring, and is otherwise built."""
        self._structures.append(part := self._restored(load) if self._restoring else build())
        return part

    def _restored(self, load: Callable[[Path], _Part]) -> _Part:
        try:
            return load((self._folder or Path()) / archive_manifest.FOLDER)
        except Exception as error:  # tokenizers raises the bare class.
            raise UserError(f"the archive's model files are missing or damaged: {error}") from error

    def _backbone(self, source: BackboneSource | None) -> Backbone:
        if self._restoring:
            backbone = self._restored(Backbone.load)
        elif source is None:
            raise UserError("the model needs a backbone or an init_archive")
        else:
            backbone = source.build(self.vocab)
        self._structures.append(backbone.without_weights())
        return backbone

    def _start(self, init_archive: str | None) -> Start | None:
        """What the model starts from. When restoring, only the record of it."""
        if not init_archive:
            return None
        start = self._stored(lambda: Start.from_model(init_archive), Start.from_record)
        self.trained_on_sample |= start.trained_on_sample
        return start

    def _refuse_long(self, items: Iterable[object], find_faults: Callable[[], list[str | None]]) -> None:
        """Figures on part of a text would look like any others, so evaluation stops at a long one."""
        if self.training or self._truncate:
            return
        for item, fault in zip(items, find_faults(), strict=True):
            if fault and not self._is_in_training_run:
                raise UserError(too_long(excerpt(item), fault, _TRUNCATE_OPTION))
            if fault:
                logger.warning("%s %s; this run cuts it and any others like it", excerpt(item), fault)
                self._truncate = True
                return
