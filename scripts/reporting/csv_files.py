"""Writes the measured and the published figures as CSV."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .experiments import Experiment
from .results import printable

_LEFT_OUT = {"timeline", "write_map", "runs", "sweep"}


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _flatten(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, " ".join(map(str, value)) if isinstance(value, list) else value


def _write(path: Path, rows: Iterable[dict[str, object]]) -> None:
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(key)) for key in columns] for row in rows)


def write_csv(folder: Path, experiments: list[Experiment]) -> None:
    measured = (
        {"experiment": experiment.name, "run": job.run, "case": job.case}
        | dict(_flatten({key: value for key, value in job.data.items() if key not in _LEFT_OUT}))
        for experiment in experiments
        for job in experiment.jobs()
    )
    _write(folder / "results.csv", measured)
    published: list[dict[str, object]] = [
        {"experiment": experiment.name, "case": each.case, "system": system}
        | {"figure": each.metric.path, "value": value}
        for experiment in experiments
        for each in experiment.published
        for system, value in each.values.items()
    ]
    if published:
        _write(folder / "published.csv", published)
