"""Every target, in groups."""

from collections.abc import Callable
from itertools import product

from . import ordinary, speed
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
    dwarfed,
    own,
    pair,
)
from .runs import BenchRun, Run, on_emulator, on_files
from .targets import Bound, Figure, Target


def physical_wa(name: str, size: int, run: Run, limit: float) -> Target:
    return own(name, size, run, "physical_bytes_written", "user_bytes", at_most(limit))


def headline(engine: str, record_size: int, **more: object) -> BenchRun:
    # The bench stops at the time limit only once WA is flat and the data was rewritten 4 times.
    if engine in ("wiredtiger", "deltaleaf-plain", "deltaleaf-nobuffer"):
        more["time_limit"] = 3
    return on_emulator(engine, record_size=record_size, **({"passes": 1} | more))


def long_enough(engine: str, record_size: int, **more: object) -> BenchRun:
    # With memory of 1/32, the tuned RocksDB compacts only twice in a pass.
    if engine == "rocksdb-tuned":
        more |= {"passes": 4, "time_limit": 0}
    return headline(engine, record_size, **more)


def logged(engine: str, size: int) -> BenchRun:
    # The data is cached and no checkpoint falls in the window, so only the WAL is written.
    only_wal = {"memory": "cached", "warmup": "none", "checkpoints": 1, "ops": 5000}
    return on_emulator(engine, record_size=size, wal="sync", threads=1, **only_wal)


def wear() -> Targets:
    for size in HEADLINE_SIZES:
        for peer, name, field, limit in (
            ("rocksdb", "physical WA", "wa_physical", 0.6 if size == 128 else 0.5),
            ("rocksdb-universal", "physical WA", "wa_physical", 1),
            ("rocksdb", "mean physical space", "space_physical_mean", 1),
            ("rocksdb-universal", "mean physical space", "space_physical_mean", 0.8),
        ):
            yield against(peer, name, size, headline, field, at_most(limit))
        for peer, limit in (("rocksdb", 1), ("rocksdb-universal", 0.8)):
            runs = headline(OURS, size, store="raw"), headline(peer, size)
            name, spaces = "the same on a raw device", pair("space_physical_mean", *runs)
            yield Target(name, size, peer, (spaces,), at_most(limit))


def best_peers() -> Targets:
    for size, peer in product(SPEED_SIZES, ("rocksdb-zstd", "rocksdb-tuned")):
        yield against(peer, "physical WA", size, long_enough, "wa_physical", at_most(1))


def flash() -> Targets:
    for peer in ("rocksdb-zstd", "rocksdb-tuned"):
        name = "flash WA, flash of 4 times the data"
        yield against(peer, name, 128, long_enough, "wa_flash", at_most(1), flash_size="4x")


def synced_wear() -> Targets:
    def outside_wal(run: Run) -> Figure:
        wal = Figure((run,), "engine_stats.wal_bytes", per="user_bytes")
        return Figure((run,), "wa_host", less=wal)

    for size in SPEED_SIZES:
        name, work = "physical WA, synced commits", {"wal": "sync", "threads": 1}
        yield against("rocksdb-tuned", name, size, headline, "wa_physical", at_most(1), **work)
        synced = headline(OURS, size, **work)
        both = outside_wal(synced), outside_wal(headline(OURS, size, wal="async"))
        yield Target("host WA outside the WAL", size, "itself unsynced", (both,), at_most(1.3))
        # The meter cannot tell the WAL's physical bytes apart, so all that a WAL adds counts.
        added = Figure(
            (synced,), "wa_physical", less=Figure((headline(OURS, size),), "wa_physical")
        )
        alone = Figure(
            (logged(OURS, size),), "physical_bytes_per_commit", per="options.record_size"
        )
        name = "physical WA that a synced WAL adds"
        yield Target(name, size, "its commits alone", ((added, alone),), at_most(2))


def small_memory() -> Targets:
    for size in HEADLINE_SIZES:
        name = "physical WA, memory = 1/150"
        yield against("rocksdb", name, size, headline, "wa_physical", at_most(0.8), memory="1/150")


def memory_shares() -> Targets:
    for size in SPEED_SIZES:
        yield physical_wa("physical WA, memory = 1/32", size, headline(OURS, size), 1.6)
        run = headline(OURS, size, memory="1/150")
        yield physical_wa("physical WA, memory = 1/150", size, run, 2)


def large_wear() -> Targets:
    for size in SPEED_SIZES:
        ours, tuned = (dwarfed(headline(engine, size)) for engine in (OURS, "rocksdb-tuned"))
        name = "physical WA, memory = 1/500"
        yield physical_wa(name, size, ours, 2.2)
        yield Target(name, size, "rocksdb-tuned", (pair("wa_physical", ours, tuned),), at_most(0.6))
        yield own("device I/Os, memory = 1/500", size, ours, "iops", "ops_per_sec", at_most(0.25))


def large_overwrites() -> Targets:
    for size in SPEED_SIZES:
        runs = (dwarfed(speed.overwrite(engine, size)) for engine in (OURS, "rocksdb"))
        name = "random overwrites, memory = 1/500"
        yield Target(name, size, "rocksdb", (pair(WRITE_SPEED, *runs),), at_least(1))


def large_reads() -> Targets:
    for size in SPEED_SIZES:
        ours, theirs = (
            dwarfed(on_files(engine, record_size=size, workload="mixed", time=20))
            for engine in (OURS, "rocksdb")
        )
        name = "point reads among as many writes, memory = 1/500"
        yield Target(name, size, "rocksdb", (pair(READ_SPEED, ours, theirs),), at_least(1))
        # The meter cannot tell a lookup's reads from a flush's, so both count.
        yield own("device reads for those", size, ours, "device_reads", LOOKUPS, at_most(2.2))


def file_space() -> Targets:
    for size in SPEED_SIZES:
        runs = headline(OURS, size), headline(OURS, size, store="raw")
        name, spaces = "mean physical space in a file", pair("space_physical_mean", *runs)
        yield Target(name, size, "itself on a raw device", (spaces,), at_most(1.1))
    name, run = "flash WA, flash of 1.5 times the data", headline(OURS, 128, flash_size="1.5x")
    yield own(name, 128, run, "flash_bytes_written", "user_bytes", at_most(1.9))


def space_for_wear() -> Targets:
    # The bounds are the best that universal RocksDB was seen to do on this work.
    run = headline(OURS, 128, log_blocks=32)
    yield physical_wa("physical WA with 32 log blocks", 128, run, 1.3)
    yield own(
        "its mean physical space", 128, run, "space_physical_mean", "live_bytes", at_most(1.24)
    )


def btree_wear() -> Targets:
    for size in HEADLINE_SIZES:
        bound = at_most(0.12 if size == 128 else 0.04)
        yield against("wiredtiger", "physical WA", size, headline, "wa_physical", bound)
        runs = headline("deltaleaf-nobuffer", size), headline("deltaleaf-plain", size)
        name = "physical WA of deltaleaf-nobuffer"
        yield Target(name, size, "deltaleaf-plain", (pair("wa_physical", *runs),), at_most(0.25))


def counters() -> Targets:
    for name, field, place, bound in (
        ("counters, adds", WRITE_SPEED, on_files, at_least(2)),
        ("counters, physical WA", "wa_physical", on_emulator, at_most(0.5)),
    ):
        runs = (place(engine, workload="counters", passes=1) for engine in (OURS, "rocksdb"))
        yield Target(name, None, "rocksdb", (pair(field, *runs),), bound)


def expiry() -> Targets:
    for way, (name, field, place, bound) in product(
        ("range", "ttl"),
        (
            ("writes", WRITE_SPEED, on_files, at_least(1)),
            ("physical WA", "wa_physical", on_emulator, at_most(0.6)),
        ),
    ):
        runs = (
            place(engine, workload="expiry", expire=way, passes=2) for engine in (OURS, "rocksdb")
        )
        yield Target(f"expiry by {way}, {name}", 128, "rocksdb", (pair(field, *runs),), bound)


def commits() -> Targets:
    def synced(engine: str, size: int, threads: int) -> BenchRun:
        # Until a WAL has wrapped once, each sync also makes the file system record new blocks.
        return on_files(engine, record_size=size, wal="sync", threads=threads, warmup="10s", time=3)

    name, field = "physical WAL bytes per synced commit", "physical_bytes_per_commit"
    run = (logged(OURS, 128),)
    sizes = Figure(run, field), Figure(run, "options.record_size")
    yield Target(name, 128, "the record", (sizes,), at_most(1.5))
    yield against("rocksdb", name, 128, logged, field, at_most(0.2))
    for count in (1, 16):
        name = f"synced commits, {count} at once"
        yield against("rocksdb", name, 128, synced, "ops_per_sec", at_least(1), threads=count)
    fresh = on_files(OURS, record_size=128, wal="sync", threads=1, warmup="none", time=1)
    speeds = pair("ops_per_sec", fresh, synced("rocksdb", 128, 1))
    yield Target("synced commits, from the first on", 128, "rocksdb", (speeds,), at_least(1))


def async_wal() -> Targets:
    for size in HEADLINE_SIZES:
        name = "physical WA, async WAL"
        yield against("rocksdb", name, size, headline, "wa_physical", at_most(0.8), wal="async")


def growth() -> Targets:
    for size in (128, 32):
        both = pair(
            "wa_physical", headline(OURS, size, size="2G"), headline(OURS, size, size="0.2G")
        )
        yield Target("physical WA at 2 GiB", size, "itself at a tenth", (both,), Bound(0.85, 1.15))


GROUPS: dict[str, Callable[[], Targets]] = {
    "wear": wear,
    "best-peers": best_peers,
    "flash": flash,
    "synced-wear": synced_wear,
    "small-memory": small_memory,
    "memory-shares": memory_shares,
    "large-wear": large_wear,
    "large-overwrites": large_overwrites,
    "large-reads": large_reads,
    "file-space": file_space,
    "space-for-wear": space_for_wear,
    "btree-wear": btree_wear,
    "async-wal": async_wal,
    "growth": growth,
    "commits": commits,
    "overwrites": speed.overwrites,
    "fills": speed.fills,
    "latency": speed.latency,
    "reads": speed.reads,
    "multi-get": speed.multi_get,
    "scans": speed.scans,
    "queue": speed.queue,
    "counters": counters,
    "expiry": expiry,
    "ycsb-cached": lambda: speed.ycsb("cached", "cached"),
    "ycsb-uncached": lambda: speed.ycsb("uncached", "1/32"),
    "services-cached": lambda: speed.services("cached", "cached", 1.5),
    "services-uncached": lambda: speed.services("uncached", "1/32", 1),
    "threads": speed.threads,
    "ordinary-overwrites": ordinary.overwrites,
    "ordinary-large": ordinary.large_wear,
    "ordinary-reads": ordinary.cached_reads,
    "ordinary-ycsb": ordinary.ycsb,
    "ordinary-ycsb-sizes": ordinary.ycsb_by_size,
    "ordinary-index": ordinary.index,
}
