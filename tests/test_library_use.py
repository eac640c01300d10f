"""As a library, the package leaves the user's process as it found it, and scores without AllenNLP."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import csv, gc, json, locale, logging, multiprocessing, os, pickle, random, signal, sys, threading, warnings

# What the libraries do when they are imported is their own affair.
import numpy, torch, tqdm.auto

def state():
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "imports": [sys.path[:], sys.meta_path[:]],
        "hidden modules": [name for name, module in sys.modules.items() if module is None],
        "streams": [sys.stdout, sys.stderr, sys.stdout.errors, sys.excepthook],
        "interpreter": [sys.getrecursionlimit(), gc.isenabled(), locale.setlocale(locale.LC_ALL)],
        "csv": csv.field_size_limit(),
        "logging": [logging.root.level, logging.root.handlers[:], logging.getLoggerClass()],
        "warnings": warnings.filters[:],
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "threads": threading.active_count(),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "random": [random.getstate(), pickle.dumps(numpy.random.get_state()), torch.get_rng_state().tolist()],
        "torch": [torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()],
        "kernels": [torch.nn.functional.linear, torch.get_float32_matmul_precision()],
    }

class WithoutSetup:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in ("allennlp", "allennlp_models", "cached_path", "spacy", "transformers"):
            seen["imported"].append(name)
            raise ModuleNotFoundError(name=name)

seen, c_functions = {"imported": []}, []
sys.meta_path.insert(0, WithoutSetup())
sys.addaudithook(lambda event, details: event == "ctypes.dlsym" and c_functions.append(details[1]))
archive, table = sys.argv[1:]
before = state()

from cer_plugin import CausalScorer
from cer_plugin.formats.pair_files import read_pairs

pairs = [(pair.sentence1, pair.sentence2) for pair in read_pairs(table)]
for precision in ("fp32", "int8"):
    CausalScorer.load(archive, precision=precision).score(pairs)
seen["changed"] = [name for name, value in state().items() if value != before[name]]
seen["retuned glibc"] = "mallopt" in c_functions

from cer_plugin.cli import main

commands = [["export", archive, "-o", "folder"], ["export", "folder", "-o", "again.tar.gz"]]
commands.append(["score", *pairs[0], "--model", "again.tar.gz"])
print(json.dumps(seen | {"statuses": list(map(main, commands))}))
"""


@pytest.fixture(scope="module")
def report(pair_archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "pairs.csv").write_text("sentence1,sentence2\nIt rained.,It was wet.\n", encoding="utf-8")
    command = [sys.executable, "-c", PROGRAM, pair_archive, "pairs.csv"]
    return json.loads(subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1])


def test_reading_and_scoring_change_nothing_else(report):
    assert report["changed"] == []
    assert not report["retuned glibc"]


def test_scoring_and_exporting_need_neither_allennlp_nor_spacy_nor_transformers(report):
    assert (report["imported"], report["statuses"]) == ([], [0, 0, 0])
