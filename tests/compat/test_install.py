import sys

import pytest

from cer_plugin.cli import main
from cer_plugin.compat import install


@pytest.fixture
def commands(monkeypatch):
    """Records what `cer setup` would run. A command fails if it holds a word of `commands.failing`."""

    class Commands(list):
        failing = ()

    def run(command, **_):
        recorded.append(command)
        return "no network" if set(command) & set(recorded.failing) else None

    recorded = Commands()
    monkeypatch.setattr(install, "_run", run)
    monkeypatch.setattr(install.shutil, "which", {"uv": "uv"}.get)
    monkeypatch.setattr(install, "_version", lambda name: None)
    return recorded


def test_allennlp_is_installed_without_its_pins(commands, monkeypatch):
    monkeypatch.setattr(install.importlib.util, "find_spec", lambda name: object())
    assert main(["setup", "--no-tagger"]) == 0
    assert commands[0][:6] == [sys.executable, "-m", "pip", "install", "--no-deps", "allennlp==2.10.1"]


def test_uv_installs_where_there_is_no_pip(commands, monkeypatch):
    monkeypatch.setattr(install.importlib.util, "find_spec", lambda name: None)
    assert main(["setup", "--no-tagger"]) == 0
    assert commands[0][:6] == ["uv", "pip", "install", "--python", sys.executable, "--no-deps"]


def test_a_second_run_installs_nothing(commands, monkeypatch):
    monkeypatch.setattr(install, "_version", lambda name: install.WITHOUT_DEPENDENCIES.get(name, "3.8.0"))
    assert main(["setup"]) == 0
    assert [command[1] for command in commands] == ["-c", "-c"]


def test_a_failed_install_is_an_error(commands, capsys):
    commands.failing = ["--no-deps"]
    assert main(["setup"]) == 1
    assert "could not install allennlp==2.10.1" in capsys.readouterr().err


def test_a_missing_tagger_is_only_a_warning(commands, capsys):
    commands.failing = ["download"]
    assert main(["setup"]) == 0
    assert "Everything but `cer mine` works without it" in capsys.readouterr().err
