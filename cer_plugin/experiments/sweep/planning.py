"""From a grid file to the list of its runs, each with its finished config and its folder."""

import json
import re
from pathlib import Path
from typing import Any

from allennlp.common import params
from pydantic import ValidationError

from cer_plugin.errors import AbsentDataError, InputError, UserError, describe
from cer_plugin.experiments.sweep.grid import Evaluation, Grid, System
from cer_plugin.experiments.sweep.provenance import Checksums, HubModels, code_digest, digest
from cer_plugin.experiments.sweep.records import (
    ARCHIVE,
    FORMAT_VERSION,
    Obstacle,
    Plan,
    PlannedEvaluation,
    PlannedRun,
)
from cer_plugin.files.validation import first_fault
from cer_plugin.files.versions import check_version
from cer_plugin.formats.sample import holds_sample
from cer_plugin.jobs.environment import is_secret
from cer_plugin.scoring import loading
from cer_plugin.settings import how_to_get

_SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")
# From the shell, these would start every baseline from one archive, and spread each run over all GPUs.
_NOT_INHERITED = {"CER_INIT": "", "CER_DEVICES": ""}
_SAMPLE_NOTE = "These runs use the bundled, model-written sample. Figures on it say nothing about real data."


def load_grid(path: Path, profile: str) -> Grid:
    if not path.is_file():
        raise InputError(path, None, "no such file")
    try:
        text = params.evaluate_file(str(path), tla_vars={"profile": profile})
    except RuntimeError as error:
        raise InputError(path, None, describe(error)) from None
    stored = json.loads(text)
    if not isinstance(stored, dict) or "systems" not in stored:
        raise InputError(path, None, "not a grid: expected an object with a list of systems")
    version = stored.pop("format_version", FORMAT_VERSION)
    check_version(path, {"format_version": version}, "grid", FORMAT_VERSION)
    try:
        grid = Grid.model_validate({"title": path.stem, **stored})
    except ValidationError as error:
        raise InputError(path, None, first_fault(error)) from None
    for env in (grid.env, *(system.env for system in grid.systems)):
        if secrets := [name for name, value in env.items() if is_secret(name, value)]:
            raise InputError(
                path, None, f"env would store {secrets[0]} with the results; set it in the shell"
            )
    return grid


def make_plan(grid_file: Path, profile: str, root: Path, *, reuse_runs: bool = False) -> Plan:
    """`reuse_runs` accepts runs in `root` that other code, or another version of a hub model, has made."""
    grid = load_grid(grid_file, profile)
    planner = _Planner(grid, grid_file.parent, root, reuse_runs)
    runs: dict[tuple[str, int | None], PlannedRun] = {}
    for system in grid.in_order():
        for seed in grid.seeds_of(system):
            sources = [runs[source] for source in grid.sources_of(system, seed)]
            runs[system.name, seed] = planner.run(system, seed, sources)
    if any(holds_sample(file) for run in runs.values() for file, _ in run.all_checksums()):
        grid.notes.insert(0, _SAMPLE_NOTE)
    return Plan(grid_file=str(grid_file), profile=profile, grid=grid, runs=list(runs.values()))


class _Planner:
    def __init__(self, grid: Grid, grid_folder: Path, root: Path, reuse_runs: bool) -> None:
        self._grid, self._grid_folder, self._root = grid, grid_folder, root
        self._reuse_runs = reuse_runs
        self._checksums, self._hub_models, self._code = Checksums(), HubModels(), code_digest()
        self._configs: dict[str, str | AbsentDataError] = {}

    def run(self, system: System, seed: int | None, sources: list[PlannedRun]) -> PlannedRun:
        env = _NOT_INHERITED | self._grid.env | system.env
        run = PlannedRun(system=system.name, seed=seed, folder="", env=env)
        if system.init:
            run.init = sources[0].folder
            run.env["CER_INIT"] = str(self._root / run.init / ARCHIVE)
        elif system.ensemble:
            run.members = [source.folder for source in sources]
        elif system.archive:
            path = (self._grid_folder / Path(system.archive).expanduser()).resolve()
            is_name = system.archive in loading.NAMES and not path.exists()
            run.archive = system.archive if is_name else str(path)
        if system.config:
            try:
                run.config = self._config(system, seed, run)
            except AbsentDataError as error:
                run.obstacle = Obstacle(status="absent", reason=describe(error))
            except (ValueError, RuntimeError, OSError) as error:
                run.obstacle = Obstacle(status="failed", reason=f"{system.config}: {describe(error)}")
        run.obstacle = run.obstacle or _obstacle(system, run, sources)
        run.evaluations = {
            name: self._evaluation(name, evaluation)
            for name, evaluation in self._grid.evaluations_of(system).items()
        }
        run.hub_models = {} if run.obstacle else self._hub_models.commits(run.config)
        run.folder = self._folder(run)
        if self._reuse_runs and not run.was_made(self._root):
            run.folder = next(iter(run.earlier_versions(self._root)), run.folder)
        return run

    def _folder(self, run: PlannedRun) -> str:
        settings = {"config": run.config, "archive": run.archive}
        if run.init:
            # That archive may not exist yet; its folder's name stands for its contents.
            settings = json.loads(json.dumps(settings).replace(json.dumps(run.env["CER_INIT"]), "null"))
        identity = digest([run.system, run.needs, self._checksums.stand_in(settings, run.checksums)])[:10]
        software = digest([self._code, run.hub_models])[:6]
        return (
            f"runs/{_slug(run.system)}/{'' if run.seed is None else f'seed{run.seed}-'}{identity}.{software}"
        )

    def _config(self, system: System, seed: int | None, run: PlannedRun) -> dict[str, Any]:
        path = self._grid_folder / str(system.config)
        if not path.is_file():
            raise UserError("no such file beside the grid")
        key = digest([str(path), run.env, system.overrides])
        if key not in self._configs:
            try:
                read = params.Params.from_file(path, system.overrides, run.env)
                self._configs[key] = json.dumps(read.params)
            except AbsentDataError as error:  # Kept too, or each seed would read the config again.
                self._configs[key] = error
        if isinstance(text := self._configs[key], AbsentDataError):
            raise text
        config = json.loads(text)
        if run.init and json.dumps(run.env["CER_INIT"]) not in json.dumps(config):
            raise UserError(f"does not use CER_INIT, so it would not start from '{system.init}'")
        if not system.train:
            config["trainer"] = {"type": "no_op"}
            config.pop("distributed", None)
        return config | dict.fromkeys(_SEED_KEYS, seed)

    def _evaluation(self, name: str, evaluation: Evaluation) -> PlannedEvaluation:
        checksums: dict[str, str] = {}
        identity = digest([name, self._checksums.stand_in(evaluation.model_dump(), checksums)])[:10]
        return PlannedEvaluation(
            file=f"evaluations/{_slug(name)}-{identity}.json",
            data=evaluation.data,
            overrides=evaluation.overrides,
            checksums=checksums,
            obstacle=_absence(evaluation.data),
        )


def _obstacle(system: System, run: PlannedRun, sources: list[PlannedRun]) -> Obstacle | None:
    data = [value for key, value in (run.config or {}).items() if key.endswith("_data_path") and value]
    if run.archive and run.archive not in loading.NAMES:
        data.append(run.archive)
    if absence := _absence([*system.requires, *data]):
        return absence
    for source in sources:
        if source.obstacle:
            reason = f"needs '{source.system}': {source.obstacle.reason}"
            return Obstacle(status=source.obstacle.status, reason=reason)
    return None


def _absence(data: Any) -> Obstacle | None:
    """For the first path that is not there, in a data path of any shape."""
    if data is None:
        return Obstacle(status="absent", reason="the grid found no data for it; see CER_DATA")
    if isinstance(data, dict):
        # Beside its paths, an object holds settings such as {"part": "dev"}.
        data = [
            value
            for key, value in data.items()
            if value and (key == "path" or not isinstance(value, str) or len(Path(value).parts) > 1)
        ]
    if isinstance(data, list):
        return next(filter(None, map(_absence, data)), None)
    if not isinstance(data, str) or "://" in data or (path := Path(data).expanduser()).exists():
        return None
    return Obstacle(status="absent", reason="; ".join(filter(None, [f"{path} is absent", how_to_get(path)])))


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:60].strip("-") or "x"
