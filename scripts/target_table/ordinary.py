"""The targets of the layout for ordinary drives. All are measured on real files."""

from dataclasses import replace
from itertools import product

from .rows import READ_SPEED, WRITE_SPEED, Targets, at_least, at_most, dwarfed, pair, timed
from .runs import PACKAGES, BenchRun, Records, on_files, records
from .targets import Figure, Target

OURS = "deltaleaf-zstd"
PEER = "rocksdb-zstd"
SIZES: tuple[Records, ...] = (128, 32, PACKAGES)
MOST_WRITES_PER_MIB = 300


def overwritten(engine: str, size: Records, passes: int, **more: object) -> BenchRun:
    return on_files(engine, **records(size), passes=passes, time_limit=0, **more)


def overwrites() -> Targets:
    for size in SIZES:
        ours, theirs = (overwritten(engine, size, 2, shrink="on") for engine in (OURS, PEER))
        # The tuned RocksDB compacts only twice in a pass.
        tuned = replace(overwritten("rocksdb-tuned", size, 4), once=True)
        for name, field, peer, bound in (
            ("host WA, memory = 1/32", "wa_host", theirs, at_most(0.7)),
            ("host WA, memory = 1/32", "wa_host", tuned, at_most(1)),
            ("mean file size", "space_logical_mean", theirs, at_most(1.4)),
            ("file size once compacted", "space_logical_shrunk", theirs, at_most(1.2)),
            ("random overwrites", WRITE_SPEED, theirs, at_least(1)),
        ):
            yield Target(name, size, peer.engine, (pair(field, ours, peer),), bound)
        writes = Figure((ours,), "device_writes_per_mib"), Figure.constant(MOST_WRITES_PER_MIB)
        yield Target("device writes for each MiB", size, "the limit", (writes,), at_most(1))


def large_wear() -> Targets:
    for size in SIZES:
        runs = (replace(dwarfed(overwritten(each, size, 1)), once=True) for each in (OURS, PEER))
        yield Target("host WA, memory = 1/500", size, PEER, (pair("wa_host", *runs),), at_most(0.7))


def cached_reads() -> Targets:
    for size in SIZES:
        runs = (
            timed(engine, size, "readrandom", memory="cached", threads=1)
            for engine in (OURS, "deltaleaf")
        )
        speeds = pair(READ_SPEED, *runs)
        yield Target("cached point reads", size, "deltaleaf", (speeds,), at_least(0.9))


def ycsb_row(letter: str, size: Records | None) -> Target:
    work: dict[str, object] = {"workload": f"ycsb-{letter}", "memory": "1/32"}
    if size is not None:
        # YCSB's own keys would take most of a 32 B record.
        work |= records(size) | {"key_size": 8}
    runs = (on_files(engine, **work, warmup="2s", time=4) for engine in (OURS, PEER))
    name = f"YCSB {letter.upper()}, uncached"
    return Target(name, size, PEER, (pair(WRITE_SPEED, *runs),), at_least(1))


def ycsb() -> Targets:
    return (ycsb_row(letter, None) for letter in "abcdef")


def ycsb_by_size() -> Targets:
    return (ycsb_row(letter, size) for size, letter in product(SIZES, "abcdef"))


def index() -> Targets:
    runs = [
        on_files(engine, **records(PACKAGES), workload="index", shrink="on")
        for engine in (OURS, PEER)
    ]
    # The bounds are those for overwrites of one tree.
    for name, field, bound in (
        ("host WA", "wa_host", at_most(0.7)),
        ("file size while open", "space_logical", at_most(1.4)),
        ("file size once closed", "space_logical_closed", at_most(1.4)),
        ("file size once compacted", "space_logical_shrunk", at_most(1.2)),
        ("documents", WRITE_SPEED, at_least(1)),
    ):
        yield Target(f"search index, {name}", PACKAGES, PEER, (pair(field, *runs),), bound)
