"""What the groups of targets are built from."""

from collections.abc import Iterator
from dataclasses import replace

from .runs import BenchRun, Records, Run, on_files, records
from .targets import Bound, Figure, Target

# Writes are timed with the work that they leave behind.
WRITE_SPEED = "ops_per_sec_settled"
READ_SPEED = "ops_per_sec"
READ_SECONDS = 2

Targets = Iterator[Target]


def at_least(ratio: float) -> Bound:
    return Bound(low=ratio)


def at_most(ratio: float) -> Bound:
    return Bound(high=ratio)


def pair(field: str, ours: Run, *theirs: Run) -> tuple[Figure, Figure]:
    return Figure((ours,), field), Figure(theirs, field)


def dwarfed(run: BenchRun) -> BenchRun:
    """The run with memory of about 1/500: by default 2 GiB of data, and 4 MiB."""
    return replace(run, settings=(*run.settings, ("memory", "1/512")), large=True)


def timed(engine: str, size: Records, workload: str, **more: object) -> BenchRun:
    return on_files(engine, **records(size), workload=workload, time=READ_SECONDS, **more)
