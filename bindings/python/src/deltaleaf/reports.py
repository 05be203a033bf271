"""What a store and the emulator tell of themselves. Sizes are in bytes.

The fields are those of the C++ headers, which explain each. native/reports.cpp fills them.
"""

from dataclasses import dataclass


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
