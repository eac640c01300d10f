"""A model whose archive holds everything that it needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from allennlp.common import Params
from allennlp.common.util import is_global_primary
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides

from cer_plugin.errors import UserError
from cer_plugin.files import archive_manifest
from cer_plugin.models.backbones import BackboneSource
from cer_plugin.nn.backbone import Backbone


class _Savable(Protocol):
    def save(self, folder: Path) -> None: ...


_Part = TypeVar("_Part", bound=_Savable)


class StoredModel(Model):
    """`restoring` is set by `load_archive`, not by configs: the weights are about to be loaded."""

    batch_weight_key = "loss_weight"
    reduces_metrics_at_end = True

    def __init__(self, vocab: Vocabulary, restoring: bool = False, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self._restoring = restoring
        self._folder = Path(self.serialization_dir) if self.serialization_dir else None
        if self._folder and not restoring:
            archive_manifest.check(self._folder, self._folder)
            if is_global_primary():
                archive_manifest.write(self._folder)

    @classmethod
    @overrides(check_signature=False)
    def _load(cls, config: Params, *args: Any, **kwargs: Any) -> Model:
        config["model"]["restoring"] = True
        return super()._load(config, *args, **kwargs)

    def _backbone(self, source: BackboneSource) -> Backbone:
        return self._stored(lambda: source.build(self.vocab), Backbone.load)

    def _stored(self, build: Callable[[], _Part], load: Callable[[Path], _Part]) -> _Part:
        """From the archive when restoring; otherwise built, and saved for the archive."""
        stored = self._folder and self._folder / archive_manifest.FOLDER
        if stored and self._restoring:
            try:
                return load(stored)
            except Exception as error:  # tokenizers raises the bare class.
                raise UserError(f"the archive's backbone files are missing or damaged: {error}") from error
        backbone = build()
        if stored and is_global_primary():
            backbone.save(stored)
        return backbone
