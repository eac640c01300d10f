"""Does one run in the current process: makes its archive, then each evaluation that is still missing."""

import json
import logging
import os
import shutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel, train_model
from allennlp.common import Params
from allennlp.common.meta import META_NAME, Meta
from allennlp.common.plugins import import_plugins
from allennlp.models.archival import CONFIG_NAME, archive_model
from filelock import FileLock

import cer_plugin.plugin  # noqa: F401 (So that a fork server loads it once for all runs.)
from cer_plugin.compat.messages import users_fault
from cer_plugin.errors import describe
from cer_plugin.experiments.sweep import provenance
from cer_plugin.experiments.sweep.evaluation import ArchiveEvaluator
from cer_plugin.experiments.sweep.job import Job
from cer_plugin.experiments.sweep.records import ARCHIVE, LOG, RUN_RECORD, RunRecord
from cer_plugin.files.outputs import replacing
from cer_plugin.models.ensembles.packing import write_ensemble
from cer_plugin.scoring.export import export_model
from cer_plugin.scoring.loading import is_outside_archive


def execute(job: Job) -> str | None:
    """Returns why it failed, if it did. It takes over the process: its directory, output and logging."""
    if lost := job.lost_source():
        return f"needs {lost.label}, which failed"
    try:
        os.chdir(job.working_directory)
        job.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(job.folder / ".lock"):  # A killed sweep's worker may not have stopped yet.
            for leftover in list(job.folder.rglob(".*.partial")):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
            _send_output_to(job.folder / LOG)
            import_plugins()
            if not job.run.has_model(job.root):
                _make_archive(job)
            return "; ".join(_evaluate(job)) or None
    except Exception as error:
        return _explain(error)


def _send_output_to(path: Path) -> None:
    with path.open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
    logging.raiseExceptions = False


def _explain(error: Exception) -> str:
    try:
        traceback.print_exception(error)
    except OSError:  # The log is on the disk that has just filled up.
        return describe(error)
    return users_fault(error) or f"{type(error).__name__}: {describe(error)}"


def _make_archive(job: Job) -> None:
    run, started = job.run, time.process_time()
    training = job.folder / "training"
    # If an archive was deleted, the scores of its successor must not mix with its own.
    (job.folder / RUN_RECORD).unlink(missing_ok=True)
    for record in job.folder.glob(f"evaluations/*-{'[0-9a-f]' * 10}.json"):
        record.unlink()
    if run.config is not None:
        (_build if job.build_only else _train)(run.config, training)
        # Only now: AllenNLP also archives a run that was interrupted.
        (training / ARCHIVE).replace(job.folder / ARCHIVE)
    elif run.archive is not None and is_outside_archive(run.archive):
        export_model(run.archive, job.folder / ARCHIVE)
    elif run.archive is not None:
        with replacing(job.folder / ARCHIVE) as scratch:
            shutil.copyfile(run.archive, scratch)
    else:
        write_ensemble([job.root / member / ARCHIVE for member in run.members], job.folder / ARCHIVE)
    metrics = training / "metrics.json"
    device = torch.cuda.get_device_name() if job.use_gpu else "no GPU"
    RunRecord(
        system=run.system,
        seed=run.seed,
        config=run.config,
        env={name: value for name, value in run.env.items() if value},
        made_from=run.needs,
        checksums=run.checksums,
        hub_models=run.hub_models,
        versions=provenance.versions(),
        hardware=f"{provenance.processor()}, {job.threads} thread{'s' * (job.threads > 1)}, {device}",
        training_metrics=json.loads(metrics.read_text(encoding="utf-8")) if metrics.exists() else {},
        cpu_seconds=round(time.process_time() - started, 1),
    ).write(job.folder / RUN_RECORD)
    for weights in training.glob("*.th"):
        weights.unlink()


def _train(config: dict[str, Any], folder: Path) -> None:
    recover = _can_recover(config, folder)
    train_model(_params(config), folder, recover=recover, force=not recover, file_friendly_logging=True)


def _can_recover(config: dict[str, Any], folder: Path) -> bool:
    if not any(folder.glob("training_state_*.th")):
        return False
    try:
        return bool(json.loads((folder / CONFIG_NAME).read_text(encoding="utf-8")) == _params(config).params)
    except (OSError, ValueError):  # AllenNLP rewrites this file in place at every start.
        return False


def _build(config: dict[str, Any], folder: Path) -> None:
    """Everything that training constructs, and an archive of the untrained model for later stages."""
    params = _params(config)
    folder.mkdir()
    params.to_file(str(folder / CONFIG_NAME))
    Meta.new().to_file(folder / META_NAME)
    included = params.pop("include_in_archive", None)
    for key in ("distributed", "evaluation", "random_seed", "numpy_seed", "pytorch_seed"):
        params.pop(key, None)
    loop = TrainModel.from_params(
        params=params, serialization_dir=str(folder), local_rank=0, ddp_accelerator=None
    )
    torch.save(loop.model.state_dict(), folder / "best.th")
    archive_model(folder, include_in_archive=included)


def _params(config: dict[str, Any]) -> Params:
    return Params(json.loads(json.dumps(config)))


def _evaluate(job: Job) -> list[str]:
    """One evaluation's failure does not stop the others."""
    failures = []
    evaluator = ArchiveEvaluator(job.folder / ARCHIVE, 0 if job.use_gpu else -1, job.build_only)
    to_do = job.run.evaluations_to_do(job.root)
    for name in sorted(to_do, key=lambda name: provenance.digest(to_do[name].overrides)):
        try:
            evaluator.evaluate(name, to_do[name], job.folder / to_do[name].file)
        except Exception as error:
            failures.append(f"evaluation '{name}': {_explain(error)}")
    return failures
