"""What `cer setup` installs: the packages that cannot be declared as dependencies."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import replacing

# The first two pin torch<1.13. cached-path pins huggingface_hub below what transformers needs.
WITHOUT_DEPENDENCIES = {"allennlp": "2.10.1", "allennlp-models": "2.10.1", "cached-path": "1.8.10"}
TAGGER = "en_core_web_sm"

_CHECK = """
import allennlp.commands, spacy, torch, transformers
from allennlp.models import Model
Model.by_name("pair_classifier"), Model.by_name("esim")
print(f"AllenNLP {allennlp.__version__} runs on torch {torch.__version__}, "
      f"transformers {transformers.__version__} and spaCy {spacy.__version__}.")
"""


def set_up(*, tagger: bool = True) -> None:
    missing = [f"{name}=={want}" for name, want in WITHOUT_DEPENDENCIES.items() if _version(name) != want]
    if missing:
        print(f"Installing {', '.join(missing)}", flush=True)
        if fault := _run([*_installer(), "--no-deps", *missing]):
            raise UserError(f"could not install {', '.join(missing)}: {fault}")
    if tagger and (fault := _ensure_tagger()):
        print(
            f"warning: spaCy's {TAGGER} is not installed ({fault}).\n"
            "Everything but `cer mine` works without it; run `cer setup` again to retry.",
            file=sys.stderr,
        )
    # A new process, because the start-up hook is part of what is checked.
    if fault := _run([sys.executable, "-c", _CHECK], show_output=True):
        raise UserError(f"AllenNLP is installed, but does not start: {fault}")


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def _installer() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable]
    raise UserError("this environment has no pip, and uv is not on the PATH; run `python -m ensurepip`")


def _ensure_tagger() -> str | None:
    """Install the tagger unless it loads already; return the reason if that fails."""
    load = [sys.executable, "-c", f"import spacy; spacy.load('{TAGGER}')"]
    if _version(TAGGER) and not _run(load):
        return None
    print(f"Installing {TAGGER}", flush=True)
    micromamba = shutil.which("micromamba")
    if micromamba and not _copy_tagger_from_conda_forge(micromamba):
        return _run(load)
    return _run([sys.executable, "-m", "spacy", "download", TAGGER]) or _run(load)


def _copy_tagger_from_conda_forge(micromamba: str) -> str | None:
    series = ".".join(importlib.metadata.version("spacy").split(".")[:2])
    site_packages = Path(sysconfig.get_path("purelib"))
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        channel = ["--override-channels", "-c", "conda-forge"]
        package = f"spacy-model-{TAGGER}={series}"
        if fault := _run([micromamba, "create", "-y", "-p", str(prefix), "--no-deps", *channel, package]):
            return fault
        # Where a package lands in a prefix without Python varies with micromamba's version.
        metadata = next(prefix.rglob(f"{TAGGER}-*.dist-info"), None)
        if metadata is None:
            return f"{package} holds no Python package"
        for stale in [site_packages / TAGGER, *site_packages.glob(f"{TAGGER}-*.dist-info")]:
            shutil.rmtree(stale, ignore_errors=True)
        for folder in (metadata.with_name(TAGGER), metadata):
            with replacing(site_packages / folder.name) as copy:
                shutil.copytree(folder, copy)
    return None


def _run(command: list[str], *, show_output: bool = False) -> str | None:
    """Run a command; return the last line it printed if it fails."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        lines = (result.stderr.strip() or result.stdout.strip()).splitlines()
        return lines[-1] if lines else f"exit status {result.returncode}"
    if show_output:
        print(result.stdout, end="")
    return None
