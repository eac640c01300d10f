"""`stats.json`, summed from the records of all chunks, and the paper's two tables made from it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from tabulate import tabulate

from cer_plugin.corpus.mining.workspace import FORMAT_VERSION, Plan, Workspace, read_json
from cer_plugin.errors import UserError
from cer_plugin.records import CAUSE, EFFECT


def merged_stats(workspace: Workspace, plan: Plan) -> dict[str, Any]:
    """Nothing here depends on time or workers, so equal runs give equal files."""
    sources = sorted({file.source for file in plan.inputs})
    by_label = {label: dict.fromkeys(sources, 0) for label in (CAUSE, EFFECT)}
    by_marker = {rule.marker: dict.fromkeys(sources, 0) for rule in plan.rules}
    characters: Counter[str] = Counter()
    rejections: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    faults: dict[str, list[str]] = {}
    warnings: list[str] = []
    for number in range(len(plan.batches())):
        record = workspace.read_record(number)
        batch = read_json(record) if record.exists() else None
        if batch is None or not all(map(workspace.is_mined, batch["chunks"])):
            raise UserError("some tasks did not finish; run the command again to resume")
        faults |= batch["faults"]
        warnings += batch["warnings"]
        left_out.update(batch["left_out"])
        for chunk in batch["chunks"]:
            mined = read_json(workspace.mined_record(chunk))
            characters.update(mined["characters"])
            rejections.update(mined["rejections"])
            for source, marker, label, count in mined["pairs"]:
                by_marker[marker][source] += count
                by_label[label][source] += count
    return {
        "format_version": FORMAT_VERSION,
        "pairs": sum(sum(counts.values()) for counts in by_label.values()),
        "files": len(plan.inputs),
        "characters": {source: characters[source] for source in sources},
        "sources": {source: sum(counts[source] for counts in by_label.values()) for source in sources},
        "labels": by_label,
        "markers": by_marker,
        "rejections": dict(rejections.most_common()),
        "left_out": dict(left_out.most_common()),
        "unreadable_files": len(faults),
        "unreadable": faults,
        "warnings": warnings,
    }


def paper_tables(stats: Mapping[str, Any]) -> str:
    markers = {**stats["markers"], "Total": stats["sources"]}
    return (
        f"Table 1: pairs by label\n{_table('Relation', stats['labels'])}\n\n"
        f"Table 2: pairs by marker\n{_table('Marker', markers)}"
    )


def _table(corner: str, counts: Mapping[str, Mapping[str, int]]) -> str:
    header = [corner, *next(iter(counts.values())), "Total"]
    rows = [[name, *by_source.values(), sum(by_source.values())] for name, by_source in counts.items()]
    return tabulate(rows, header, tablefmt="plain", intfmt=",", disable_numparse=[0])
