import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def probes(monkeypatch):
    folder = str(Path(__file__).parent)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
    return importlib.import_module("probe_tasks")


@pytest.fixture
def python(probes):
    """Runs a script in a process of its own, and returns the lines that it marks with ">"."""

    def run(script):
        with tempfile.TemporaryDirectory() as scratch:  # pytest's folders are too long for Ray's sockets.
            variables = {**os.environ, "RAY_TMPDIR": scratch, "CUDA_VISIBLE_DEVICES": "4,5,6"}
            command = [sys.executable, "-c", script]
            finished = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=300)
        assert finished.returncode == 0, finished.stderr
        return [line[2:] for line in finished.stdout.splitlines() if line.startswith("> ")]

    return run
