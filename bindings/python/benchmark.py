#!/usr/bin/env python3
"""Compares cached gets with py-lmdb's, and random puts with rocksdict's, as ratios from one run.

It needs `pip install lmdb rocksdict`. The engines take turns within each round, so that a change in
the machine's speed meets both, and the ratio is the median of the rounds' own.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import deltaleaf
import lmdb
import rocksdict

KEY_SIZE = 16
VALUE_SIZE = 112
MEMORY = 64 << 20

Records: TypeAlias = list[tuple[bytes, bytes]]
Get: TypeAlias = Callable[[bytes], bytes | None]


def make_records(count: int, chance: random.Random) -> Records:
    """Random keys. Half of each value is zeros, as in the project's other benchmarks."""
    half = VALUE_SIZE // 2
    return [
        (chance.randbytes(KEY_SIZE), chance.randbytes(half) + bytes(half)) for _ in range(count)
    ]


@contextmanager
def deltaleaf_reader(folder: Path, records: Records) -> Iterator[Get]:
    with deltaleaf.open(folder / "gets.dl", memory_budget=MEMORY) as db:
        with db.bulk_load() as load:
            load.update(sorted(records))
        yield db.get


@contextmanager
def lmdb_reader(folder: Path, records: Records) -> Iterator[Get]:
    """One transaction serves all gets, which is py-lmdb's fastest way."""
    with lmdb.open(str(folder / "gets.lmdb"), map_size=1 << 36) as environment:
        with environment.begin(write=True) as load:
            load.cursor().putmulti(sorted(records), append=True)
        with environment.begin() as reading:
            yield reading.get


def gets_per_second(get: Get, keys: list[bytes]) -> float:
    start = time.perf_counter()
    for key in keys:
        get(key)
    return len(keys) / (time.perf_counter() - start)


def puts_per_second(db: Any, records: Records, sync: Callable[[], None]) -> float:
    """Each put is a commit to the WAL, and only the last is waited for."""
    start = time.perf_counter()
    for key, value in records:
        db[key] = value
    sync()
    seconds = time.perf_counter() - start
    if any(db[key] != value for key, value in records[::1000]):
        raise SystemExit("a store has lost a put")
    return len(records) / seconds


def deltaleaf_puts(folder: Path, records: Records) -> float:
    with deltaleaf.open(folder / "puts.dl", memory_budget=MEMORY, sync=False) as db:
        return puts_per_second(db, records, db.sync)


def rocksdict_puts(folder: Path, records: Records) -> float:
    """Raw mode takes bytes as they are, which is rocksdict's fastest way."""
    options = rocksdict.Options(raw_mode=True)
    options.set_write_buffer_size(MEMORY)
    with rocksdict.Rdict(str(folder / "puts.rocksdb"), options) as db:
        return puts_per_second(db, records, lambda: db.flush_wal(True))


def compare_gets(parent: Path, records: Records, rounds: int) -> list[tuple[float, float]]:
    keys = [key for key, _ in random.Random(2).choices(records, k=1_000_000)]
    with (
        tempfile.TemporaryDirectory(dir=parent) as folder,
        deltaleaf_reader(Path(folder), records) as ours,
        lmdb_reader(Path(folder), records) as theirs,
    ):
        # This also warms the caches.
        if any(ours(key) != value or theirs(key) != value for key, value in records):
            raise SystemExit("a store has given a wrong value")
        return [(gets_per_second(ours, keys), gets_per_second(theirs, keys)) for _ in range(rounds)]


def compare_puts(parent: Path, records: Records, rounds: int) -> list[tuple[float, float]]:
    rates = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=parent) as name:
            rates.append((deltaleaf_puts(Path(name), records), rocksdict_puts(Path(name), records)))
    return rates


def report(workload: str, peer: str, target: float, rates: list[tuple[float, float]]) -> None:
    ratios = [ours / theirs for ours, theirs in rates]
    our_rate, their_rate = (statistics.median(column) for column in zip(*rates, strict=True))
    ratio = statistics.median(ratios)
    print(
        f"{workload}: deltaleaf {our_rate:,.0f}/s, {peer} {version(peer)} {their_rate:,.0f}/s, "
        f"ratio {ratio:.2f} (rounds {min(ratios):.2f} to {max(ratios):.2f}), "
        f"target {target:g} {'met' if ratio >= target else 'MISSED'}"
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(), help="where the stores go")
    parser.add_argument("--cached", type=positive, default=200_000, help="records for the gets")
    parser.add_argument("--puts", type=positive, default=1_000_000, help="puts in a round")
    parser.add_argument("--rounds", type=positive, default=5)
    given = parser.parse_args()
    if not given.folder.is_dir():
        parser.error(f"{given.folder} is not a folder")
    chance = random.Random(1)
    gets = compare_gets(given.folder, make_records(given.cached, chance), given.rounds)
    report("cached gets", "lmdb", 0.8, gets)
    puts = compare_puts(given.folder, make_records(given.puts, chance), given.rounds)
    report("random puts", "rocksdict", 1, puts)


if __name__ == "__main__":
    main()
