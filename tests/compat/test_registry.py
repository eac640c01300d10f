import json
import subprocess
import sys

import pytest
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.models import Model

# Compares what is promised before any plugin is loaded with what importing everything registers.
COMPARE = """
import json, sys
import allennlp.commands
from allennlp.common import Registrable
from allennlp.common.plugins import import_plugins
from allennlp.common.util import import_module_and_submodules
from cer_plugin.compat.registry import registered_in_source

def names():
    return {(base, name) for base, known in Registrable._registry.items() for name in known}

def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        sys.exit(f"an import reached for the network: {event}")

sys.addaudithook(refuse_network)
import_plugins()
eager = [module for module in sys.modules if module.startswith("allennlp_models")]
at_start = names()
index = registered_in_source()
import_module_and_submodules("allennlp", exclude={"allennlp.sanity_checks", "allennlp.tools"})
import_module_and_submodules("allennlp_models")
late = names() - at_start
promised = {(base, name) for base, known in index.items() for name in known}
print(json.dumps({
    "eager": eager,
    "late": len(late),
    "unresolved": sorted({(base.__name__, name) for base, name in late} - promised),
    "false": sorted(promised - {(base.__name__, name) for base, name in names()}),
}))
"""


def test_every_name_of_a_full_import_is_found_without_one(tmp_path):
    result = subprocess.run([sys.executable, "-c", COMPARE], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout.splitlines()[-1])
    assert found.pop("late") > 100
    assert found == {"eager": [], "unresolved": [], "false": []}


def test_a_name_imports_its_module():
    assert Model.by_name("bimpm").__module__ == "allennlp_models.pair_classification.models.bimpm"


def test_an_unknown_name_lists_the_names_not_yet_imported():
    with pytest.raises(ConfigurationError, match="bidaf"):
        Model.from_params(Params({"type": "bidaff"}))


def test_plugins_load_without_importing_allennlp_models(monkeypatch):
    from allennlp.common import plugins, util

    imported = []
    monkeypatch.setattr(util.importlib, "import_module", imported.append)
    plugins.import_plugins()
    assert "cer_plugin.plugin" in imported
    assert not {"allennlp", "allennlp_models"} & set(imported)
