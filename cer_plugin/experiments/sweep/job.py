"""One run's work, in a form that can be sent to another process or machine."""

from dataclasses import dataclass
from pathlib import Path

from cer_plugin.experiments.sweep.records import PlannedRun


@dataclass(frozen=True)
class Job:
    run: PlannedRun
    root: Path
    working_directory: Path
    """Relative data paths start here."""
    env: dict[str, str]
    threads: int
    use_gpu: bool
    build_only: bool

    @property
    def folder(self) -> Path:
        return self.root / self.run.folder
