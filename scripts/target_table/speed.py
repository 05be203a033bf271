"""The targets for the default layout's speed. All are measured on real files."""

from dataclasses import replace
from itertools import product

from .rows import (
    HEADLINE_SIZES,
    LOOKUPS,
    OURS,
    READ_SPEED,
    SPEED_SIZES,
    WRITE_SPEED,
    Targets,
    against,
    at_least,
    at_most,
    own,
    pair,
    timed,
)
from .runs import JOB_FILE, BenchRun, FioRun, on_files
from .targets import Figure, Target

# "No collapse": 16 threads keep this share of the reads of 2, and a queue of its early speed.
NO_COLLAPSE = 0.8
# A log changes what an uncached read takes, so ours are measured with logs and without.
STATES: dict[str, dict[str, object]] = {"": {}, ", not compacted": {"compact": "off"}}


def overwrite(engine: str, size: int) -> BenchRun:
    # WiredTiger rewrites a page for nearly every update, so it is steady once its cache is full.
    if engine == "wiredtiger":
        return on_files(engine, record_size=size, warmup="2s", time=5)
    return on_files(engine, record_size=size, passes=1)


def fill(engine: str, size: int, workload: str) -> BenchRun:
    # WiredTiger's whole fill takes minutes. Its start, while the tree is small, is its best part.
    if engine == "wiredtiger":
        return on_files(engine, record_size=size, workload=workload, time=15)
    return on_files(engine, record_size=size, workload=workload, time_limit=0)


def overwrites() -> Targets:
    name = "random overwrites"
    for size, ratio in ((32, 3), (128, 2), (16, 1)):
        yield against("rocksdb", name, size, overwrite, WRITE_SPEED, at_least(ratio))
    yield against("wiredtiger", name, 32, overwrite, WRITE_SPEED, at_least(10))
    for size in HEADLINE_SIZES:
        run = (overwrite(OURS, size),)
        memory = Figure(run, "engine_peak_memory"), Figure(run, "options.memory", plus=2 << 20)
        yield Target("peak memory", size, "budget + 2 MiB", (memory,), at_most(1))


def fills() -> Targets:
    name, work = "random fill", {"workload": "fillrandom"}
    yield against("rocksdb", name, 32, fill, WRITE_SPEED, at_least(1.5), **work)
    yield against("wiredtiger", name, 32, fill, WRITE_SPEED, at_least(10), **work)
    ours = fill(OURS, 128, **work)
    speeds = pair(WRITE_SPEED, ours, fill("rocksdb", 128, **work))
    yield Target(name, 128, "rocksdb", (speeds,), at_least(1), either=name)
    iops = pair("iops", ours, FioRun("randwrite"), FioRun("randread"))
    yield Target("or IOPS kept busy", 128, "fio", (iops,), at_least(0.8), either=name)
    for size in SPEED_SIZES:
        name = "sequential fill"
        yield against("rocksdb", name, size, fill, WRITE_SPEED, at_least(2), workload="fillseq")


def latency() -> Targets:
    def paced(engine: str, size: int) -> BenchRun:
        run = on_files(engine, record_size=size, time=10)
        return replace(run, paced_by=overwrite("rocksdb", size))

    for size, ratio in ((32, 1), (128, 0.5)):
        name = "P99.9 write latency at half RocksDB's rate"
        yield against("rocksdb", name, size, paced, "write_latency_ns.p999", at_most(ratio))


def cached(name: str, workload: str, ratios: dict[str, float]) -> Targets:
    work = {"workload": workload, "memory": "cached", "threads": 1}
    for size in SPEED_SIZES:
        for peer, ratio in ratios.items():
            yield against(peer, name, size, timed, READ_SPEED, at_least(ratio), **work)


def reads() -> Targets:
    ratios = {"rocksdb": 2.5, "wiredtiger": 1.5, "lmdb": 1.2}
    yield from cached("cached point reads", "readrandom", ratios)
    for (state, settings), size in product(STATES.items(), SPEED_SIZES):
        ours = timed(OURS, size, "readrandom", memory="1/32", threads=4, **settings)
        theirs = timed("rocksdb", size, "readrandom", memory="1/32", threads=4)
        name = f"uncached point reads{state}"
        yield Target(name, size, "rocksdb", (pair(READ_SPEED, ours, theirs),), at_least(1))
        yield own("device reads for those", size, ours, "device_reads", LOOKUPS, at_most(1.05))


def multi_get() -> Targets:
    work = {"workload": "readrandom", "keys_per_read": 64, "memory": "1/32", "threads": 4}
    for size in SPEED_SIZES:
        name = "uncached reads of 64 keys at once"
        yield against("rocksdb", name, size, timed, READ_SPEED, at_least(1.5), **work)


def scans() -> Targets:
    yield from cached("cached scans of 100 records", "scan", {"rocksdb": 3, "lmdb": 1})
    for (state, settings), size in product(STATES.items(), SPEED_SIZES):
        ours = on_files(OURS, record_size=size, workload="fullscan", ops=3, **settings)
        speeds = pair("read_bytes_per_sec", ours, FioRun("randread", extent_of=ours))
        name = f"bytes of a full uncached scan{state}"
        yield Target(name, size, "fio", (speeds,), at_least(0.7))
        theirs = on_files("rocksdb", record_size=size, workload="fullscan", ops=3)
        records = pair("scanned_records_per_sec", ours, theirs)
        name = f"records of a full uncached scan{state}"
        yield Target(name, size, "rocksdb", (records,), at_least(2))


def queue() -> Targets:
    ours, theirs = (on_files(engine, record_size=32, workload="queue") for engine in (OURS, "lmdb"))
    yield Target("queue pops", 32, "lmdb", (pair("ops_per_sec", ours, theirs),), at_least(1))
    # Three tenths at each end, so that one stall of the disk does not decide it.
    late, early = (
        Figure((ours,), "ops_per_sec_by_tenth", items=tenths) for tenths in (range(7, 10), range(3))
    )
    name = "queue pops, last three tenths"
    yield Target(name, 32, "its first three", ((late, early),), at_least(NO_COLLAPSE))


def ycsb(label: str, memory: str) -> Targets:
    peer = "the better of rocksdb, wiredtiger"
    pairs = []
    for letter in "abcdef":
        runs = [
            on_files(engine, workload=f"ycsb-{letter}", memory=memory, warmup="2s", time=4)
            for engine in (OURS, "rocksdb", "wiredtiger")
        ]
        pairs.append(pair(WRITE_SPEED, *runs))
        yield Target(f"YCSB {letter.upper()}, {label}", None, peer, (pairs[-1],), at_least(1))
    yield Target(f"YCSB A–F, {label}, geometric mean", None, peer, tuple(pairs), at_least(1.5))


def services(label: str, memory: str, ratio: float) -> Targets:
    works = {"mixgraph": {"workload": "mixgraph"}} | {
        f"Twitter's cluster {number}": {JOB_FILE: f"twitter/cluster{number}.job"}
        for number in (12, 19, 31)
    }
    for name, work in works.items():
        runs = (
            on_files(engine, **work, memory=memory, warmup="2s", time=4)
            for engine in (OURS, "rocksdb")
        )
        speeds = pair(WRITE_SPEED, *runs)
        yield Target(f"{name}, {label}", None, "rocksdb", (speeds,), at_least(ratio))


def threads() -> Targets:
    def reading(size: int, count: int) -> BenchRun:
        return timed(OURS, size, "readrandom", memory="cached", threads=count)

    def writing(size: int, count: int, **more: object) -> BenchRun:
        work = {"memory": "cached", "warmup": "1x", "passes": 1}
        return on_files(OURS, record_size=size, threads=count, **work, **more)

    # Flushes wait for the end, so the writers have all cores.
    def committing(size: int, count: int) -> BenchRun:
        return writing(size, count, checkpoints=1)

    for size in SPEED_SIZES:
        for name, run, field, count, base, ratio in (
            ("reads", reading, READ_SPEED, 2, 1, 1.7),
            ("reads", reading, READ_SPEED, 16, 2, NO_COLLAPSE),
            ("writes", writing, WRITE_SPEED, 2, 1, 1.5),
            ("writes", writing, WRITE_SPEED, 16, 2, 0.9),
            ("writes before they settle", committing, "ops_per_sec", 2, 1, 1.5),
            ("writes before they settle", committing, "ops_per_sec", 16, 2, 0.9),
        ):
            speeds = pair(field, run(size, count), run(size, base))
            title = f"cached {name}, {count} threads"
            yield Target(title, size, f"itself with {base}", (speeds,), at_least(ratio))
