"""What a store and the emulator tell of themselves. Sizes are in bytes, and times in seconds.

The fields are those of the C++ headers, which explain each. native/reports.cpp fills them.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Written:
    """Host bytes, by what they held."""

    log: int
    page: int
    large_value: int
    wal: int
    metadata: int


@dataclass(frozen=True, kw_only=True)
class Memory:
    """`deltas` and `cache` are parts of `used`."""

    budget: int
    used: int
    peak: int
    deltas: int
    cache: int


@dataclass(frozen=True, kw_only=True)
class Space:
    """Logical space. On a compressing drive the zeros in it take no flash."""

    total: int
    live: int
    held_by_snapshots: int
    held_by_checkpoint: int
    wal: int
    reserve: int
    free: int


@dataclass(frozen=True, kw_only=True)
class Histogram:
    """Bucket n has the calls that took from 64 << n up to 128 << n nanoseconds."""

    count: int
    total: float
    p50: float
    p99: float
    p999: float
    buckets: list[int]


@dataclass(frozen=True, kw_only=True)
class Latency:
    get: Histogram
    commit: Histogram
    synced_commit: Histogram
    flush: Histogram
    checkpoint: Histogram
    device_flush: Histogram


@dataclass(frozen=True, kw_only=True)
class Stall:
    count: int
    time: float


@dataclass(frozen=True, kw_only=True)
class Stalls:
    """The waits of writers, by what they waited for."""

    memory: Stall
    wal: Stall
    space: Stall
    exclusive: Stall


@dataclass(frozen=True, kw_only=True)
class TreeSize:
    """An estimate. The default tree's name is None."""

    name: str | None
    keys: int
    bytes: int


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Counters run from when the store was opened."""

    format_version: int
    format_version_at_open: int
    page_size: int
    log_blocks: int
    max_key_size: int
    compression: str
    file_system_note: str
    io_path: str
    read_only: bool
    out_of_space: bool
    commits: int
    user_bytes: int
    device_bytes_read: int
    device_reads: int
    device_writes: int
    device_flushes: int
    log_appends: int
    rebases: int
    twig_log_appends: int
    twig_log_drains: int
    checkpoints: int
    cuts: int
    write_stalls: int
    cache_hits: int
    cache_misses: int
    deltas_skipped: int
    operands_read: int
    records_expired: int
    leaves: int
    page_bytes: int
    open_snapshots: int
    written: Written
    memory: Memory
    space: Space
    latency: Latency
    stalls: Stalls
    trees: list[TreeSize]


@dataclass(frozen=True, kw_only=True)
class RuntimeStats:
    stores: int
    threads: int
    memory: Memory


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that an operator should hear of. `duration` is how long writers waited."""

    kind: Literal["stall", "device_full", "damage", "read_only"]
    message: str
    duration: float


@dataclass(frozen=True, kw_only=True)
class BackupInfo:
    """`bytes` are those of all the files that it needs, and `added_bytes` those that it wrote."""

    id: int
    made_at: float
    bytes: int
    added_bytes: int
    damage: str


@dataclass(frozen=True, kw_only=True)
class BackupVerifyReport:
    """`damage` has a sentence for each damaged or missing file."""

    backups: int
    files: int
    bytes: int
    damage: list[str]
    damaged_ids: list[int]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """About how many keys a range holds, and the bytes of those keys and their values."""

    keys: int
    bytes: int


@dataclass(frozen=True, kw_only=True)
class VerifyReport:
    """What `Store.verify` checked, in all trees."""

    inner_nodes: int
    leaves: int
    records: int
    large_values: int


@dataclass(frozen=True, kw_only=True)
class LostRange:
    """Keys that may be missing from a salvaged copy. The default tree is None."""

    tree: str | None
    begin: bytes
    end: bytes | None
    cause: str


@dataclass(frozen=True, kw_only=True)
class SalvageReport:
    """`notes` tell of damage that belongs to no range of keys."""

    records_copied: int
    lost: list[LostRange]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class EmulatorCounters:
    """Host bytes are whole blocks, as sent or asked for. Physical bytes are what they cost."""

    host_bytes_written: int
    physical_bytes_written: int
    host_bytes_read: int
    physical_bytes_read: int
    logical_space: int
    physical_space: int
    writes: int
    reads: int
    trims: int
    flushes: int
    flash_bytes_written: int
    flash_erases: int
