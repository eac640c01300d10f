"""Check everything that needs a GPU, with fixtures alone and no download. Any failure gives exit status 1."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TextIO
from unittest import mock

import numpy as np
import torch
from allennlp.data import Batch
from allennlp.models import load_archive
from allennlp.predictors import Predictor
from gpu_cases import (
    CASES,
    CONFIGS,
    CONNECTIVE,
    CPU,
    DATA,
    MUTUAL,
    Case,
    Workshop,
    models_without_a_case,
    require,
)
from gpu_throughput import HEADER, throughput_rows
from meta_device import meta_as_gpu
from tiny_backbones import SAMPLE, sample_sentences
from workload import print_table

from cer_plugin import CausalScorer
from cer_plugin.errors import UserError
from cer_plugin.explain.attention import attention_maps
from cer_plugin.models.pair_model import PairModel
from cer_plugin.scoring import precision as precisions
from cer_plugin.training.calibration import calibrate

Check = Callable[[], str | None]
"""Raises if it fails, and may return what it measured."""

TOLERANCE = {"fp32": 1e-4, "bf16": 0.03}
"""The largest difference from the CPU, in a probability or a loss."""
_FP32_ONLY = ("entailment_baseline",)


def agreement(found: np.ndarray, expected: np.ndarray, precision: str) -> str:
    """The range beside the gap shows how much the agreement says."""
    require(found.shape == expected.shape, f"the shape is {found.shape}, and not {expected.shape}")
    gap = np.abs(found - expected).max()
    require(gap <= TOLERANCE[precision], f"differs from the CPU by {gap:.1e}")
    spread = np.ptp(expected.reshape(-1, expected.shape[-1]), axis=0).max()
    return f"within {gap:.0e} of the CPU, whose answers range over {spread:.0e}"


def compare(case: Case, found: np.ndarray, expected: np.ndarray, precision: str) -> str:
    if case.members and precision == "bf16":  # Rounding may turn a member's vote.
        require(np.allclose(found.sum(-1), 1), "the votes do not add up to 1")
        return "votes add up to 1"
    return agreement(found, expected, precision)


def check_commands(
    shop: Workshop, case: Case, made_on: torch.device, device: torch.device, precision: str
) -> str:
    """Trains on `made_on`. The archive must then give the same results on `device` and on the CPU."""
    archive = shop.archive(case, made_on, precision)
    loss, on_cpu = shop.loss(case, archive, device), shop.loss(case, archive, CPU)
    require(abs(loss - on_cpu) <= TOLERANCE[precision], f"the loss is {loss}, but {on_cpu} on the CPU")
    expected = shop.predictions(case, archive, CPU)
    with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16"):
        found = shop.predictions(case, archive, device)
    return compare(case, found, expected, precision)


def check_placement(shop: Workshop, case: Case) -> None:
    """Training, calibration, evaluation and prediction, under a GPU's rules on torch's meta device."""
    archive = load_archive(shop.archive(case, CPU))
    rows = list(archive.dataset_reader.read(str(DATA[case.task])))[:4]
    inputs = Batch(rows).as_tensor_dict()
    model = archive.model.to("meta")
    with meta_as_gpu():
        if not case.members:
            model.train()(**inputs)
        if isinstance(model, PairModel) and (temperature := model.temperature_to_fit()) is not None:
            calibrate(model, temperature, [inputs])
        with torch.no_grad():
            model.eval()(**inputs)
        predictor = Predictor.from_archive(archive, None if case.members else case.task)
        predictor.predict_batch_instance(rows)
        if case is CONNECTIVE:
            text, *candidates = sample_sentences()[:4]
            CausalScorer(model, "meta", progress=False).rank(text, candidates, shortlist=2)


def load_scorer(archive: Path, device: torch.device, precision: str) -> CausalScorer:
    """The scorer refuses to emulate bf16 only because that is slow."""
    with mock.patch.object(precisions, "has_bf16", return_value=True):
        return CausalScorer.load(archive, device, precision, progress=False)


def check_scorer(shop: Workshop, case: Case, device: torch.device, precision: str) -> str:
    archive, sentences = shop.archive(case, CPU), sample_sentences()[:6]
    scorer, expected = load_scorer(archive, device, precision), load_scorer(archive, CPU, "fp32")
    require({weight.device for weight in scorer.network.parameters()} == {device}, "is on another device")
    wanted = expected.score_all(sentences)
    compare(case, scorer.score_all(sentences), wanted, precision)
    return compare(case, scorer.score_all(sentences), wanted, precision)  # Now from its memory.


def check_cache(shop: Workshop, writer: torch.device, reader: torch.device, precision: str) -> str:
    archive, sentences = shop.archive(MUTUAL, CPU), sample_sentences()[:6]
    file = shop.folder / f"{writer.type}-{precision}.cache"
    load_scorer(archive, writer, precision).save_cache(file, sentences)
    scorer = load_scorer(archive, reader, precision)
    scorer.load_cache(file)
    with mock.patch.object(
        scorer.network.encoder, "encode", side_effect=LookupError("the file was not used")
    ):
        found = scorer.score_all(sentences)
    return agreement(found, load_scorer(archive, CPU, "fp32").score_all(sentences), precision)


def check_attention(shop: Workshop, case: Case, device: torch.device) -> str:
    scorers = (load_scorer(shop.archive(case, CPU), place, "fp32") for place in (device, CPU))
    maps = (attention_maps(scorer.network, *sample_sentences()[:2]) for scorer in scorers)
    return agreement(*(torch.stack(each.first_to_second).cpu().numpy() for each in maps), "fp32")


def check_shortlist(shop: Workshop, device: torch.device) -> str:
    text, *candidates = sample_sentences()[:9]
    scorers = (load_scorer(shop.archive(CONNECTIVE, CPU), place, "fp32") for place in (device, CPU))
    rankings = (scorer.rank(text, candidates, top_k=3, shortlist=3) for scorer in scorers)
    return agreement(*(np.array([[item.score] for item in ranking]) for ranking in rankings), "fp32")


def check_sweep(shop: Workshop, device: torch.device) -> None:
    """Beside a GPU, it is `--no-gpu` that can go wrong: a process that has seen one cannot fork."""
    grid, output = shop.folder / "grid.jsonnet", shop.folder / f"sweep-{device.type}"
    systems = [{"name": "rule", "config": str(CONFIGS / "arct_not_rule.jsonnet")}]
    evaluations = {"dev": {"data": str(SAMPLE / "arct" / "dev.tsv")}}
    grid.write_text(json.dumps({"systems": systems, "evaluations": evaluations}), encoding="utf-8")
    flag, chosen = ("--no-gpu", "") if device == CPU else ("--gpu", str(device.index))
    command = [sys.executable, "-m", "cer_plugin.cli", "sweep", grid, "-o", output, flag]
    sweep = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "CER_DEVICES": chosen})
    require(sweep.returncode == 0, " ".join((sweep.stdout + sweep.stderr).split()))
    hardware = json.loads(next(output.rglob("run.json")).read_bytes())["hardware"]
    require(hardware.endswith("no GPU") == (device == CPU), f"ran on {hardware}")


def check_coverage() -> None:
    missing = models_without_a_case()
    require(not missing, f"add {', '.join(missing)} to CASES in gpu_cases.py")


def checks(shop: Workshop, device: torch.device) -> Iterator[tuple[str, str, Check]]:
    """Each one's subject, what it checks, and the check."""
    yield "Registered models", "each has a case", check_coverage
    for case in CASES:
        for precision in TOLERANCE:
            check = partial(check_commands, shop, case, device, device, precision)
            yield case.name, f"train, evaluate and predict in {precision}", check
        if device != CPU:
            check = partial(check_commands, shop, case, CPU, device, "fp32")
            yield case.name, "load an archive made on the CPU", check
        yield case.name, "tensors follow the meta device", partial(check_placement, shop, case)
        if case.task == "sentence_pair":
            for precision in ["fp32"] if case.model in _FP32_ONLY else TOLERANCE:
                yield (
                    case.name,
                    f"scorer in {precision}",
                    partial(check_scorer, shop, case, device, precision),
                )
    for writer, reader in dict.fromkeys([(device, CPU), (CPU, device)]):
        for precision in TOLERANCE:
            check = partial(check_cache, shop, writer, reader, precision)
            yield "Sentence cache", f"from {writer} to {reader} in {precision}", check
    for case in (MUTUAL, CONNECTIVE):
        yield case.name, "attention maps", partial(check_attention, shop, case, device)
    yield CONNECTIVE.name, "rank a shortlist", partial(check_shortlist, shop, device)
    for place in dict.fromkeys([CPU, device]):
        yield "cer sweep", f"on {place}", partial(check_sweep, shop, place)


def attempt(check: Check, log: TextIO) -> tuple[bool, str]:
    """What the check prints goes to `log`, and the traceback of a failure to the standard error."""
    try:
        with redirect_stdout(log), redirect_stderr(log):
            return True, check() or ""
    except Exception as error:
        traceback.print_exc()
        return False, f"{type(error).__name__}: {' '.join(str(error).split())}"[:200]


def run(device: torch.device, only: str, folder: Path, log: TextIO) -> int:
    """Prints each row as it is known, and returns the number of failures."""
    speeds: list[list[object]] = []
    timing = "Throughput", "beside a cross-encoder", lambda: speeds.extend(throughput_rows(device, folder))
    chosen = [row for row in [*checks(Workshop(folder), device), timing] if only in f"{row[0]} {row[1]}"]
    if not chosen:
        sys.exit(f"error: no check has '{only}' in its name")
    failures, start = 0, time.perf_counter()
    print_table(["Subject", "Check", "Result", "Detail"], [])
    for subject, name, check in chosen:
        passed, detail = attempt(check, log)
        failures += not passed
        print(f"| {subject} | {name} | {'ok' if passed else 'FAILED'} | {detail} |", flush=True)
    if speeds:
        print()
        print_table(HEADER, speeds)
    hardware = "the CPU, with no GPU" if device == CPU else torch.cuda.get_device_name(device)
    emulated = "" if precisions.has_bf16(device) else ", and bf16 emulated"
    print(
        f"\n{failures} of {len(chosen)} checks failed in {time.perf_counter() - start:.0f} s, "
        f"on {hardware}{emulated} (torch {torch.__version__})."
    )
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--only", metavar="TEXT", default="", help="run the checks whose row holds this text")
    arguments = parser.parse_args()
    try:
        device = precisions.choose_device(arguments.device, "fp32")
    except UserError as error:
        sys.exit(f"error: {error}; --device cpu runs the same checks without one")
    if device.type not in ("cpu", "cuda"):
        parser.error("--device must be cuda, cuda:N or cpu")
    device = torch.device("cuda", device.index or 0) if device.type == "cuda" else CPU
    torch.backends.cudnn.allow_tf32 = False  # Or a GPU's LSTM would keep only 10 bits in fp32.
    for name in [name for name in os.environ if name.startswith("CER_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w", encoding="utf-8") as log:
        return 1 if run(device, arguments.only, Path(folder), log) else 0


if __name__ == "__main__":
    sys.exit(main())
