"""A target is a ratio of measured figures, and a bound on it."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .runs import Records, Run

Result = dict[str, Any]
# Gives the finished repeats of a run.
Lookup = Callable[[Run], list[Result]]


class NotMeasured(Exception):
    """A run is missing or failed, or lacks the figure."""


def _pick(result: Result, field: str) -> Any:
    value: Any = result
    for key in field.split("."):
        value = (value or {}).get(key)
    if value is None or value == []:
        raise NotMeasured
    return value


@dataclass(frozen=True)
class Reading:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Figure:
    """One field of a run's result. With several runs, it is that of the highest."""

    runs: tuple[Run, ...]
    field: str
    plus: float = 0
    # Of a field that is a list: the items whose median is the figure.
    items: range | None = None
    # Another field of the run, which this one is divided by.
    per: str | None = None
    # A figure that is taken off this one.
    less: "Figure | None" = None

    @staticmethod
    def constant(value: float) -> "Figure":
        return Figure((), "", plus=value)

    def every_run(self) -> tuple[Run, ...]:
        return self.runs + (self.less.every_run() if self.less else ())

    def read(self, lookup: Lookup) -> Reading:
        shift = self.plus - (self.less.read(lookup).median if self.less else 0)
        readings = (self._read(lookup(run), shift) for run in self.runs)
        return max(readings, key=lambda each: each.median, default=Reading(shift, shift, shift))

    def _read(self, results: list[Result], shift: float) -> Reading:
        values = [self._value(result) + shift for result in results]
        if not values:
            raise NotMeasured
        return Reading(statistics.median(values), min(values), max(values))

    def _value(self, result: Result) -> float:
        value = _pick(result, self.field)
        if self.items is not None:
            value = statistics.median(value[index] for index in self.items)
        return float(value / _pick(result, self.per) if self.per else value)


@dataclass(frozen=True)
class Bound:
    low: float | None = None
    high: float | None = None

    def holds(self, ratio: float) -> bool:
        return (self.low is None or ratio >= self.low) and (self.high is None or ratio <= self.high)

    def __str__(self) -> str:
        if self.low is not None and self.high is not None:
            return f"{self.low:g}–{self.high:g}×"
        return f"≥ {self.low:g}×" if self.high is None else f"≤ {self.high:g}×"


@dataclass(frozen=True)
class Target:
    """The ratio is the geometric mean of ours ÷ theirs over the pairs; most have one pair."""

    name: str
    record_size: Records | None
    peer: str
    pairs: tuple[tuple[Figure, Figure], ...]
    bound: Bound
    # Targets that share a name here are met if any one of them is.
    either: str | None = None

    def runs(self) -> Iterator[Run]:
        for ours, theirs in self.pairs:
            yield from ours.every_run() + theirs.every_run()


@dataclass(frozen=True)
class Row:
    group: str
    target: Target
    ratio: float | None
    ours: Reading | None
    theirs: Reading | None
    verdict: str


def _measure(target: Target, lookup: Lookup) -> tuple[float | None, Reading | None, Reading | None]:
    try:
        readings = [(ours.read(lookup), theirs.read(lookup)) for ours, theirs in target.pairs]
        ratios = [ours.median / theirs.median for ours, theirs in readings]
    except (NotMeasured, ZeroDivisionError):
        return None, None, None
    if len(readings) == 1:
        return ratios[0], *readings[0]
    return (statistics.geometric_mean(ratios) if all(ratios) else 0), None, None


def _overflowed(target: Target, lookup: Lookup) -> bool:
    """Whether deltaleaf did not fit the flash."""
    runs = (run for ours, _ in target.pairs for run in ours.runs)
    return any(result.get("fits") is False for run in runs for result in lookup(run))


def judge(group: str, targets: list[Target], lookup: Lookup) -> list[Row]:
    measured = [(target, *_measure(target, lookup)) for target in targets]
    met = [
        target for target, ratio, *_ in measured if ratio is not None and target.bound.holds(ratio)
    ]
    excused = {target.either for target in met if target.either}

    def verdict(target: Target, ratio: float | None) -> str:
        if target in met:
            return "met"
        if target.either in excused:
            return "other met"
        return "not measured" if ratio is None and not _overflowed(target, lookup) else "MISSED"

    return [
        Row(group, target, ratio, ours, theirs, verdict(target, ratio))
        for target, ratio, ours, theirs in measured
    ]
