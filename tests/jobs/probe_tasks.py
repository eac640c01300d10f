"""Tasks that say where they ran. Workers import this module by name."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from cer_plugin.errors import InputError


@dataclass
class Probe:
    file: Path | None = None
    partner: Path | None = None
    """Wait for this file, so that two tasks are under way together."""
    fault: str = ""

    def is_done(self):
        return self.file.exists()

    def run(self):
        if self.fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.fault == "input":
            raise InputError("a.txt", 3, "is wrong")
        elif self.fault == "import":
            import not_on_this_node  # noqa: F401
        if self.file:
            self.file.touch()
        while self.partner and not self.partner.exists():
            time.sleep(0.01)
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]


GPUS_AT_IMPORT = os.environ.get("CUDA_VISIBLE_DEVICES")


class AtImport:
    def run(self):
        return GPUS_AT_IMPORT


class TorchThreads:
    def run(self):
        import torch

        return torch.get_num_threads()
