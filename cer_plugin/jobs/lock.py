"""One writer for each output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cer_plugin.errors import UserError
from cer_plugin.jobs.slurm import refuse_while_queued


@contextmanager
def claim(folder: Path, command: str, lock: Path, work: Path | None = None) -> Iterator[None]:
    """Hold `folder` against another `command`, and against Slurm jobs that were submitted from `work`."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder}: is a file, but the output must be a folder")
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise UserError(f"another `{command}` is writing to {folder}") from None
    with held:
        if work:
            refuse_while_queued(folder, work)
        yield
