"""A backbone on the Hugging Face Hub, pinned to a revision and to the hash of each file."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cer_plugin.errors import UserError


@dataclass(frozen=True)
class PinnedBackbone:
    name: str
    revision: str
    files: dict[str, str]
    """Each file's SHA-256."""

    @property
    def download_command(self) -> str:
        return f"hf download {self.name} {' '.join(self.files)} --revision {self.revision}"

    def fetch(self, progress: bool) -> Path:
        """The folder in Hugging Face's cache. Files that are there already need no network."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils import tqdm

        bar: type = tqdm if progress else partial(tqdm, disable=True)  # type: ignore[assignment]
        paths = [
            hf_hub_download(self.name, file, revision=self.revision, tqdm_class=bar) for file in self.files
        ]
        return Path(paths[0]).parent

    def check(self, folder: Path) -> None:
        for file, expected in self.files.items():
            if file_hash(folder / file) != expected:
                raise UserError(
                    f"{folder / file} is not the file of {self.name} at revision {self.revision}: it is "
                    f"damaged or was changed. Replace it with `{self.download_command} --force-download`"
                )


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
