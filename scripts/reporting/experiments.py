"""Joins result files to what bench/jobs/experiments.json says about them."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .metrics import METRICS, Metric
from .results import Job, ResultFile

CATALOG = Path(__file__).resolve().parents[2] / "bench/jobs/experiments.json"
# What a user's own results show, as far as they hold it.
OWN_RESULTS = {
    "metrics": [
        "wa_flash",
        "wa_physical",
        "wa_host",
        "speed",
        "p999",
        "space_amp_physical",
        "life",
    ],
    "details": ["timeline", "latency", "write-map"],
}


@dataclass(frozen=True)
class Published:
    case: str
    metric: Metric
    values: dict[str, float]


@dataclass
class Experiment:
    name: str
    slug: str  # Unique, and safe in a file name or an anchor.
    title: str
    metrics: list[Metric]
    details: list[str]
    focus: str
    their_result: str
    published: list[Published]
    files: list[ResultFile] = field(default_factory=list)

    def cases(self) -> dict[str, list[Job]]:
        """The jobs of each case, with the runs of one engine next to each other."""
        cases: dict[str, dict[str, list[Job]]] = {}
        for job in (job for file in self.files for job in file.jobs):
            cases.setdefault(job.case, {}).setdefault(job.engine, []).append(job)
        return {case: sum(engines.values(), []) for case, engines in cases.items()}

    def jobs(self) -> list[Job]:
        return [job for jobs in self.cases().values() for job in jobs]

    def label(self, case: str) -> str:
        """Leaves out the section's name where it says nothing."""
        return case.removeprefix(f"{self.name} ")


def _describe(name: str, slug: str, entry: dict[str, Any]) -> Experiment:
    return Experiment(
        name,
        slug,
        title=entry.get("title", name),
        metrics=[METRICS[key] for key in entry["metrics"]],
        details=entry.get("details", []),
        focus=entry.get("focus", ""),
        their_result=entry.get("their_result", ""),
        published=[
            Published(each["case"], METRICS[each["metric"]], each["values"])
            for each in entry.get("published", [])
        ],
    )


def gather(files: list[ResultFile]) -> list[Experiment]:
    """A file's name is its experiment. Users' own come first, then the suite's in its order."""
    catalog = json.loads(CATALOG.read_text(encoding="utf-8"))
    names = dict.fromkeys(file.name for file in files)
    own = [name for name in names if name not in catalog]
    experiments = {}
    for number, name in enumerate(own, 1):
        slug = f"{number}-{re.sub(r'[^a-z0-9]+', '-', name.lower())[:60]}"
        experiments[name] = _describe(name, slug, OWN_RESULTS)
    experiments |= {name: _describe(name, name, catalog[name]) for name in catalog if name in names}
    for file in files:
        experiments[file.name].files.append(file)
    return list(experiments.values())
