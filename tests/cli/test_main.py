import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cer_plugin.cli import _SUBCOMMANDS, main


def run_buffered(arguments, stdout):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [sys.executable, "-m", "cer_plugin.cli", *arguments]
    result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=variables, text=True)
    return result.returncode, result.stderr


@pytest.fixture(params=["configs", "--help"])
def short_command(request, tmp_path):
    return [request.param, tmp_path]


def test_a_full_disk_is_one_message(short_command):
    with Path("/dev/full").open("wb") as full:
        assert run_buffered(short_command, full) == (1, "error: standard output: No space left on device\n")


def test_a_closed_pipe_ends_quietly(short_command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert run_buffered(short_command, pipe) == (1, "")


def test_help_imports_only_the_standard_library():
    program = """
import sys
before = set(sys.modules)
from cer_plugin.cli import main
try:
    main(["--help"])
finally:
    loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
    print(*loaded - sys.stdlib_module_names)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1] == "cer_plugin"
    )


@pytest.mark.parametrize("name", _SUBCOMMANDS)
def test_every_command_has_a_summary_and_help(name, capsys):
    for arguments in (["--help"], [name, "--help"]):
        with pytest.raises(SystemExit, match="0"):
            main(arguments)
        summary = importlib.import_module(f"cer_plugin.cli.{name}").__doc__.splitlines()[0]
        assert "".join(summary.split()) in "".join(capsys.readouterr().out.split())


def test_a_command_that_needs_allennlp_says_how_to_get_it(monkeypatch, capsys):
    def absent(_):
        raise ModuleNotFoundError(name="allennlp")

    monkeypatch.setattr("cer_plugin.cli.ensemble.run", absent)
    assert main(["ensemble", "a", "b", "-o", "c"]) == 1
    assert "run `cer setup`" in capsys.readouterr().err
