"""One run's work, in a form that can be sent to another process or machine."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.experiments.sweep.records import FAILURE, Obstacle, PlannedRun


@dataclass(frozen=True)
class Job:
    run: PlannedRun
    sources: list[PlannedRun]
    """The runs whose archives it is made from."""
    root: Path
    working_directory: Path
    """Relative data paths start here."""
    threads: int
    use_gpu: bool
    build_only: bool

    @property
    def folder(self) -> Path:
        return self.root / self.run.folder

    def lost_source(self) -> PlannedRun | None:
        lost = (source for source in self.sources if not source.has_model(self.root))
        return None if self.run.has_model(self.root) else next(lost, None)

    def note_failure(self, reason: str) -> None:
        with suppress(OSError):  # On a full disk the run shows as not yet run, which is true too.
            Obstacle(status="failed", reason=reason).write(self.folder / FAILURE)


@dataclass(frozen=True)
class RunTask:
    job: Job

    def is_done(self) -> bool:
        return False  # The sweep hands out only what is unfinished.

    def run(self) -> None:
        from cer_plugin.experiments.sweep.worker import execute  # AllenNLP's trainer is for workers alone.

        if failure := execute(self.job):
            self.job.note_failure(failure)  # On Slurm, no parent waits to do it.
            raise UserError(failure)
