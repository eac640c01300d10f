"""Tiny backbones and in-process commands. Heavy imports wait until a test asks for them."""

import json
import logging
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

ROOT = Path(__file__).parents[1]
PAIRS = ROOT / "fixtures" / "pairs.jsonl"
TINY_SHAPE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 48}

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
for variable in [name for name in os.environ if name.startswith("CER_")]:
    del os.environ[variable]


def _sample_sentences():
    lines = (ROOT / "training_config/sample/pairs/train.jsonl").read_text(encoding="utf-8").splitlines()
    return [row[key] for row in map(json.loads, lines) for key in ("sentence1", "sentence2")]


def _save_backbone(folder, blank_tokenizer, model_class, **settings):
    import torch

    tokenizer = blank_tokenizer.train_new_from_iterator(_sample_sentences(), 800, show_progress=False)
    torch.manual_seed(0)
    # A wide spread, so that attention is far from uniform and a wrong formula shows.
    config = model_class.config_class(
        vocab_size=len(tokenizer), initializer_range=0.2, **TINY_SHAPE, **settings
    )
    model = model_class(config)
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(parameter, std=0.1)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    from transformers import BertModel, BertTokenizer

    return _save_backbone(tmp_path_factory.mktemp("bert"), BertTokenizer(), BertModel)


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    from transformers import RobertaModel, RobertaTokenizer

    blank = RobertaTokenizer(vocab={"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, merges=[])
    return _save_backbone(
        tmp_path_factory.mktemp("roberta"),
        blank,
        RobertaModel,
        type_vocab_size=1,
        max_position_embeddings=514,
    )


@pytest.fixture(scope="session")
def tiny_mpnet(tmp_path_factory):
    from transformers import MPNetModel, MPNetTokenizer

    blank = MPNetTokenizer(vocab={"<s>": 0, "<pad>": 1, "</s>": 2, "[UNK]": 3, "<mask>": 4})
    return _save_backbone(tmp_path_factory.mktemp("mpnet"), blank, MPNetModel, max_position_embeddings=514)


@pytest.fixture(scope="session")
def run_allennlp():
    """Runs an `allennlp` command line in this process, and undoes what it does to logging."""

    def run(*arguments):
        from allennlp.commands import main

        loggers = map(logging.getLogger, ["", "tqdm", "allennlp.common.params"])
        before = [(logger, logger.handlers[:], logger.level, logger.disabled) for logger in loggers]
        try:
            with mock.patch.multiple(sys, argv=["allennlp", *map(str, arguments)], excepthook=sys.excepthook):
                main()
        finally:
            for logger, handlers, level, disabled in before:
                logger.handlers[:], logger.disabled = handlers, disabled
                logger.setLevel(level)

    return run


@pytest.fixture(scope="session")
def train_config(run_allennlp, tiny_bert, tmp_path_factory):
    """Trains a bundled config for an epoch, and returns the archive. `data` is its train and dev file."""

    def train(name, overrides=None, *, backbone=tiny_bert, data=PAIRS, **variables):
        folder = tmp_path_factory.mktemp(Path(name).name) / "run"
        paths = {"train_data_path": str(data), "validation_data_path": str(data)} if data else {}
        settings = json.dumps({**paths, "trainer.num_epochs": 1, **(overrides or {})})
        with mock.patch.dict(os.environ, CER_BACKBONE=str(backbone), **variables):
            run_allennlp("train", ROOT / "training_config" / f"{name}.jsonnet", "-s", folder, "-o", settings)
        return folder / "model.tar.gz"

    return train


@pytest.fixture(scope="session")
def pair_archive(train_config):
    return train_config("bert_mul")


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    """A CER_DATA with a few model-written rows of each corpus. One ROC story is in aNLI's dev file."""
    root, sample = tmp_path_factory.mktemp("data"), ROOT / "training_config" / "sample"
    stories = [json.loads(line) for line in (sample / "anli/dev.jsonl").read_bytes().splitlines()]
    days = [
        [f"{event} on day {n}." for event in ("It rained", "We dug", "We sowed", "It grew", "We ate")]
        for n in range(40)
    ]
    roc = [
        [f"sentence{n}" for n in range(1, 6)],
        [stories[0]["obs1"], *days[0][1:4], stories[0]["obs2"]],
        *days,
    ]
    events = [(f"PersonX bakes {n} pies", f"eats {n} pies", f"to buy {n} apples") for n in range(2, 8)]
    files = {
        **{f"cer/{split}.jsonl": PAIRS.read_text(encoding="utf-8") for split in ("train", "dev", "test")},
        "anli/dev.jsonl": "\n".join(map(json.dumps, stories)),
        "anli/train.jsonl": "\n".join(json.dumps({**stories[1], "obs1": day[0]}) for day in days),
        "roc/stories.csv": "\n".join(map("\t".join, roc)),
        "atomic/train.tsv": "".join(
            f"{e}\txEffect\t{effect}\n{e}\txNeed\t{need}\n" for e, effect, need in events
        ),
        "atomic/v4_atomic_dev.csv": "event,xEffect,xNeed\n"
        + "".join(f'{e},"[""{effect}""]","[""{need}""]"\n' for e, effect, need in events),
        "vectors/glove.txt": "".join(f"{word} {' '.join('0123456789')}\n" for word in ("the", "pies")),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


@pytest.fixture(scope="session")
def arct_sample():
    return ROOT / "training_config" / "sample" / "arct"


@pytest.fixture(scope="session")
def questions(arct_sample):
    from cer_plugin.dataset_readers.question_field import QuestionField
    from cer_plugin.formats.arct import read_arguments

    return [QuestionField(argument.question) for argument in read_arguments(arct_sample / "dev.tsv")]


_SBATCH = """#!/bin/bash
here="$(dirname "$0")"; script="${@: -1}"
{ sed -n 's/^#SBATCH //p' "$script"; printf '%s\\n' "${@:1:$#-1}"; echo; } >> "$here/submitted"
env > "$here/environment"
last=$(sed -n 's/^#SBATCH --array=0-\\([0-9]*\\).*/\\1/p' "$script")
for task in $(seq 0 "$last"); do SLURM_ARRAY_TASK_ID=$task bash "$script" >&2; done
echo "Submitted batch job $(grep -c job-name "$here/submitted")"
"""


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Stands in for sbatch and squeue. A job is over by the time its id is printed."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(**scripts):
        for name, text in scripts.items():
            (folder / name).write_text(text, encoding="utf-8")
            (folder / name).chmod(0o755)

    def jobs():
        blocks = (folder / "submitted").read_text(encoding="utf-8").strip().split("\n\n")
        return [dict(line[2:].partition("=")[::2] for line in block.splitlines()) for block in blocks]

    install(sbatch=_SBATCH, squeue="#!/bin/sh")
    return SimpleNamespace(folder=folder, install=install, jobs=jobs)


@pytest.fixture
def save(tmp_path):
    """Writes text as UTF-8, or bytes as they are, under a path with a space and an accent."""

    def write(content, name="données 1.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def tiny_witnesses(tmp_path_factory, tiny_bert):
    """The three backbones of a connective model, in the families that `base` has."""
    from transformers import (
        DebertaV2ForSequenceClassification,
        DebertaV2Tokenizer,
        RobertaForMaskedLM,
        RobertaTokenizer,
    )

    blank = RobertaTokenizer(vocab={"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, merges=[])
    language_model = _save_backbone(
        tmp_path_factory.mktemp("masked"),
        blank,
        RobertaForMaskedLM,
        type_vocab_size=1,
        max_position_embeddings=514,
    )
    nli_model = _save_backbone(
        tmp_path_factory.mktemp("deberta"),
        DebertaV2Tokenizer(),
        DebertaV2ForSequenceClassification,
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
        relative_attention=True,
        position_buckets=32,
        position_biased_input=False,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        pooler_hidden_size=32,
    )
    return {
        "language_model": str(language_model),
        "nli_model": str(nli_model),
        "similarity_model": str(tiny_bert),
    }


@pytest.fixture(scope="session")
def connective_archive(train_config, tiny_witnesses):
    return train_config("connective", {f"model.{role}": name for role, name in tiny_witnesses.items()})


@pytest.fixture(scope="module")
def chromium():
    """Headless, and silent on the network. It ends with the module, as Playwright holds the event loop."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is not on the PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*quiet, no_lookups, "--disable-gpu"])


@pytest.fixture
def tab(chromium):
    """A Playwright page. A script's error, a dialog, or a request beyond this machine fails the test."""
    faults = []

    def check_request(request):
        if not request.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:", "http://localhost:")):
            faults.append(request.url)

    page = chromium.new_page(viewport={"width": 1280, "height": 800})
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", check_request)
    yield page
    page.close()
    assert not faults
