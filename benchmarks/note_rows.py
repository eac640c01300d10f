"""A callback for training_memory.py, kept apart so that the measuring process stays small."""

from pathlib import Path
from typing import Any

from allennlp.training import TrainerCallback


@TrainerCallback.register("note_rows")
class NoteRows(TrainerCallback):
    def on_batch(self, trainer: Any, batch_inputs: Any, *_: Any, is_training: bool, **__: Any) -> None:
        if is_training:
            with Path(self.serialization_dir, "rows.txt").open("a", encoding="utf-8") as file:
                print(*(row.pair.id for row in batch_inputs[0]["pairs"]), file=file)
