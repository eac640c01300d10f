"""The report's account of what is missing, and of what produced the rest."""

import json
from collections import defaultdict
from dataclasses import dataclass

from cer_plugin.experiments.report.results import Results
from cer_plugin.experiments.report.tables import STATUS_WORDS


@dataclass(frozen=True)
class Gap:
    status: str
    reason: str
    runs: list[str]


@dataclass(frozen=True)
class SystemAccount:
    name: str
    description: str
    origin: str
    seeds: str
    finished: str
    cpu_minutes: float
    folders: list[str]
    config: str


def gaps(results: Results) -> list[Gap]:
    """Every run and evaluation without a result, by cause."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for run in results.plan.runs:
        whole = results.obstacle(run, None)
        causes = {f"{run.label} on {name}": results.obstacle(run, name) for name in run.evaluations}
        for label, obstacle in ({run.label: whole} if whole else causes).items():
            if obstacle:
                found[STATUS_WORDS[obstacle.status], obstacle.reason].append(label)
    return [Gap(status, reason, runs) for (status, reason), runs in found.items()]


def systems(results: Results) -> list[SystemAccount]:
    accounts = []
    for system in results.plan.grid.systems:
        runs = results.runs_of(system.name)
        records = list(filter(None, map(results.record_of, runs)))
        backbone = ((runs[0].config or {}).get("model") or {}).get("backbone")
        origin = [
            system.config or system.archive or f"a vote of {len(runs[0].members)} runs",
            system.ensemble and f"from {', '.join(system.ensemble)}",
            isinstance(backbone, dict) and backbone.get("model_name"),
            system.init and f"after {system.init}",
            not system.train and "not trained",
        ]
        accounts.append(
            SystemAccount(
                name=system.name,
                description=system.description,
                origin=", ".join(str(part) for part in origin if part),
                seeds=", ".join(str(run.seed) for run in runs if run.seed is not None),
                finished=f"{len(records)} of {len(runs)}",
                cpu_minutes=sum(record.cpu_seconds for record in records) / 60,
                folders=[run.folder for run in runs],
                config=json.dumps(runs[0].config, indent=2, ensure_ascii=False) if runs[0].config else "",
            )
        )
    return accounts


def checksums(results: Results) -> list[tuple[str, str]]:
    return sorted({pair for run in results.plan.runs for pair in run.all_checksums()})


def environments(results: Results) -> list[str]:
    """More than one means that the runs were not all made alike."""
    records = filter(None, map(results.record_of, results.plan.runs))
    return sorted(
        {f"{r.hardware}; {', '.join(f'{name} {v}' for name, v in r.versions.items())}" for r in records}
    )
