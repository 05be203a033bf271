"""An embedded, ordered key-value store for SSDs that compress inside the drive.

with deltaleaf.open("app.dl", memory_budget=64 << 20) as db:
    db[b"key"] = b"value"
"""

from . import _native, backups, emulator
from ._native import Runtime
from .commits import Batch, BulkLoader, Transaction
from .errors import (
    ClosedError,
    ConflictError,
    CorruptionError,
    DeviceError,
    Error,
    InvalidArgumentError,
    LockedError,
    MergeFailedError,
    NoSpaceError,
    NotAStoreError,
    NotFoundError,
    OutOfMemoryError,
    ReadOnlyError,
    TooLargeError,
    UnsupportedFormatError,
)
from .merging import MergeOperator, decode_int, encode_int
from .options import Options, TreeOptions
from .reports import Estimate, Event, LostRange, RuntimeStats, SalvageReport, Stats, VerifyReport
from .snapshot import Snapshot
from .store import Store, open, salvage, stats_for_prometheus
from .times import NO_EXPIRY
from .tree import Tree

__version__: str = _native.VERSION

__all__ = [
    "NO_EXPIRY",
    "Batch",
    "BulkLoader",
    "ClosedError",
    "ConflictError",
    "CorruptionError",
    "DeviceError",
    "Error",
    "Estimate",
    "Event",
    "InvalidArgumentError",
    "LockedError",
    "LostRange",
    "MergeFailedError",
    "MergeOperator",
    "NoSpaceError",
    "NotAStoreError",
    "NotFoundError",
    "Options",
    "OutOfMemoryError",
    "ReadOnlyError",
    "Runtime",
    "RuntimeStats",
    "SalvageReport",
    "Snapshot",
    "Stats",
    "Store",
    "TooLargeError",
    "Transaction",
    "Tree",
    "TreeOptions",
    "UnsupportedFormatError",
    "VerifyReport",
    "backups",
    "decode_int",
    "emulator",
    "encode_int",
    "open",
    "salvage",
    "stats_for_prometheus",
]
