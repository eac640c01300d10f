"""AllenNLP saves a model's config, vocabulary and weights. This plugin's models have more to save."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError
from cer_plugin.files import archive_manifest
from cer_plugin.formats.sample import holds_sample


def write_structure(train: ModuleType) -> None:
    """Before the first step, so that the folder of a run that is stopped can be loaded too."""

    @around(train.TrainModel, "__init__")
    def initialise(original: Callable[..., None], self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        if hasattr(self.model, "write_structure"):
            folder = Path(self.serialization_dir)
            archive_manifest.check(folder, folder)
            self.model.join_training_run()
            loader = getattr(self.trainer, "data_loader", None)
            if loader is not None:  # A model that is not trained keeps the mark of the one it started from.
                self.model.trained_on_sample = holds_sample(getattr(loader, "data_path", None))
            if train.common_util.is_global_primary():
                self.model.write_structure(folder)


def refuse_random_answers(no_op_trainer: ModuleType) -> None:
    @around(no_op_trainer.NoOpTrainer, "train")
    def train(original: Callable[..., Any], self: Any) -> Any:
        if hasattr(self.model, "choice_scores") and self.model.needs_training:
            raise UserError(
                "this config trains nothing, so the model would answer at random; "
                "set CER_INIT to a pair model such as base (with model.keep_head, which zero_shot has), "
                "or CER_BACKBONE to an NLI model"
            )
        return original(self)
