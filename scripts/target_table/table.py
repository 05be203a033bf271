"""Every target, in groups."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

from . import ordinary
from .rows import READ_SPEED, WRITE_SPEED, Targets, at_least, at_most, dwarfed, pair, timed
from .runs import BenchRun, FioRun, Run, on_emulator, on_files
from .targets import Bound, Figure, Target

OURS = "deltaleaf"
HEADLINE_SIZES = (128, 32, 16)
SPEED_SIZES = (32, 128)
LOOKUPS = "op_counts.read"
# "No collapse": 16 threads keep this share of the speed of 2, and a queue of its early speed.
NO_COLLAPSE = 0.8
# A log changes what an uncached read takes, so ours are measured with logs and without.
STATES: dict[str, dict[str, object]] = {"": {}, ", not compacted": {"compact": "off"}}
# What the table calls a field that another of the same run is divided by.
BASES = {
    "user_bytes": "user bytes",
    "live_bytes": "the data",
    "ops_per_sec": "writes",
    LOOKUPS: "lookups",
}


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
        runs = (dwarfed(overwrite(engine, size)) for engine in (OURS, "rocksdb"))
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


def write_speed(name: str, size: int, run: Callable[..., Run], **more: object) -> Targets:
    if size == 32:
        yield against("rocksdb", name, size, run, WRITE_SPEED, at_least(1.5), **more)
        yield against("wiredtiger", name, size, run, WRITE_SPEED, at_least(10), **more)
        return
    ours = run(OURS, size, **more)
    speeds = pair(WRITE_SPEED, ours, run("rocksdb", size, **more))
    yield Target(name, size, "rocksdb", (speeds,), at_least(1), either=name)
    iops = pair("iops", ours, FioRun("randwrite"), FioRun("randread"))
    yield Target("or IOPS kept busy", size, "fio", (iops,), at_least(0.8), either=name)


def overwrites() -> Targets:
    for size in SPEED_SIZES:
        yield from write_speed("random overwrites", size, overwrite)
    yield against("rocksdb", "random overwrites", 16, overwrite, WRITE_SPEED, at_least(1))
    for size in HEADLINE_SIZES:
        run = (overwrite(OURS, size),)
        memory = Figure(run, "engine_peak_memory"), Figure(run, "options.memory", plus=2 << 20)
        yield Target("peak memory", size, "budget + 2 MiB", (memory,), at_most(1))


def fills() -> Targets:
    for size in SPEED_SIZES:
        yield from write_speed("random fill", size, fill, workload="fillrandom")
        name = "sequential fill"
        yield against("rocksdb", name, size, fill, WRITE_SPEED, at_least(2), workload="fillseq")


def latency() -> Targets:
    def paced(engine: str, size: int) -> BenchRun:
        run = on_files(engine, record_size=size, time=10)
        return replace(run, paced_by=overwrite("rocksdb", size))

    for size in SPEED_SIZES:
        name = "P99.9 write latency at half RocksDB's rate"
        yield against("rocksdb", name, size, paced, "write_latency_ns.p999", at_most(1))


def cached(name: str, workload: str, ratios: dict[str, float]) -> Targets:
    work = {"workload": workload, "memory": "cached", "threads": 1}
    for size in SPEED_SIZES:
        for peer, ratio in ratios.items():
            yield against(peer, name, size, timed, READ_SPEED, at_least(ratio), **work)


def reads() -> Targets:
    ratios = {"rocksdb": 2.5, "wiredtiger": 1.5, "lmdb": 1}
    yield from cached("cached point reads", "readrandom", ratios)
    for (state, settings), size in product(STATES.items(), SPEED_SIZES):
        ours = timed(OURS, size, "readrandom", memory="1/32", threads=4, **settings)
        theirs = timed("rocksdb", size, "readrandom", memory="1/32", threads=4)
        name = f"uncached point reads{state}"
        yield Target(name, size, "rocksdb", (pair(READ_SPEED, ours, theirs),), at_least(1))
        yield own("device reads for those", size, ours, "device_reads", LOOKUPS, at_most(1.05))


def scans() -> Targets:
    yield from cached("cached scans of 100 records", "scan", {"rocksdb": 3, "lmdb": 1})
    for (state, settings), size in product(STATES.items(), SPEED_SIZES):
        ours = on_files(OURS, record_size=size, workload="fullscan", ops=3, **settings)
        speeds = pair("read_bytes_per_sec", ours, FioRun("randread", extent_of=ours))
        name = f"bytes of a full uncached scan{state}"
        yield Target(name, size, "fio", (speeds,), at_least(0.7))


def queue() -> Targets:
    ours, theirs = (on_files(engine, record_size=32, workload="queue") for engine in (OURS, "lmdb"))
    yield Target("queue pops", 32, "lmdb", (pair("ops_per_sec", ours, theirs),), at_least(1))
    # Three tenths at each end, so that one stall of the disk does not decide it.
    late, early = (
        Figure((ours,), "ops_per_sec_by_tenth", items=tenths) for tenths in (range(7, 10), range(3))
    )
    name = "queue pops, last three tenths"
    yield Target(name, 32, "its first three", ((late, early),), at_least(NO_COLLAPSE))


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


def threads() -> Targets:
    def reading(size: int, count: int) -> BenchRun:
        return timed(OURS, size, "readrandom", memory="cached", threads=count)

    def writing(size: int, count: int) -> BenchRun:
        return on_files(
            OURS, record_size=size, memory="cached", threads=count, warmup="1x", passes=1
        )

    for size in SPEED_SIZES:
        for name, run, field, count, base, ratio in (
            ("reads", reading, READ_SPEED, 2, 1, 1.7),
            ("reads", reading, READ_SPEED, 16, 2, NO_COLLAPSE),
            ("writes", writing, WRITE_SPEED, 2, 1, NO_COLLAPSE),
            ("writes", writing, WRITE_SPEED, 16, 2, NO_COLLAPSE),
        ):
            speeds = pair(field, run(size, count), run(size, base))
            title = f"cached {name}, {count} threads"
            yield Target(title, size, f"itself with {base}", (speeds,), at_least(ratio))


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
    "overwrites": overwrites,
    "fills": fills,
    "latency": latency,
    "reads": reads,
    "scans": scans,
    "queue": queue,
    "counters": counters,
    "expiry": expiry,
    "ycsb-cached": lambda: ycsb("cached", "cached"),
    "ycsb-uncached": lambda: ycsb("uncached", "1/32"),
    "threads": threads,
    "ordinary-overwrites": ordinary.overwrites,
    "ordinary-large": ordinary.large_wear,
    "ordinary-reads": ordinary.cached_reads,
    "ordinary-ycsb": ordinary.ycsb,
    "ordinary-ycsb-sizes": ordinary.ycsb_by_size,
    "ordinary-index": ordinary.index,
}
