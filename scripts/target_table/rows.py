"""What the groups of targets are built from."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .runs import BenchRun, Records, Run, on_files, records
from .targets import Bound, Figure, Target

OURS = "deltaleaf"
HEADLINE_SIZES = (128, 32, 16)
SPEED_SIZES = (32, 128)
LOOKUPS = "op_counts.read"
# Writes are timed with the work that they leave behind.
WRITE_SPEED = "ops_per_sec_settled"
READ_SPEED = "ops_per_sec"
READ_SECONDS = 2
# What the table calls a field that another of the same run is divided by.
BASES = {
    "user_bytes": "user bytes",
    "live_bytes": "the data",
    "ops_per_sec": "writes",
    LOOKUPS: "lookups",
}

Targets = Iterator[Target]


def at_least(ratio: float) -> Bound:
    return Bound(low=ratio)


def at_most(ratio: float) -> Bound:
    return Bound(high=ratio)


def pair(field: str, ours: Run, *theirs: Run) -> tuple[Figure, Figure]:
    return Figure((ours,), field), Figure(theirs, field)


def against(
    peer: str,
    name: str,
    size: int,
    run: Callable[..., Run],
    field: str,
    bound: Bound,
    **more: object,
) -> Target:
    """Compares deltaleaf with a peer on the same run."""
    both = pair(field, run(OURS, size, **more), run(peer, size, **more))
    return Target(name, size, peer, (both,), bound)


def own(name: str, size: int, run: Run, amount: str, base: str, bound: Bound) -> Target:
    """Bounds one field of a run ÷ another."""
    figures = Figure((run,), amount), Figure((run,), base)
    return Target(name, size, BASES[base], (figures,), bound)


def dwarfed(run: BenchRun) -> BenchRun:
    """The run with memory of about 1/500: by default 2 GiB of data, and 4 MiB."""
    return replace(run, settings=(*run.settings, ("memory", "1/512")), large=True)


def timed(engine: str, size: Records, workload: str, **more: object) -> BenchRun:
    return on_files(engine, **records(size), workload=workload, time=READ_SECONDS, **more)
