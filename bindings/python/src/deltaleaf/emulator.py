"""Drives in memory that compress each 4 KiB block, and count what a store costs them.

`deltaleaf.open` and `Store.backup` take one in place of a path.
"""

from typing import Literal, TypedDict

from ._native import EmulatedDrive, FaultyDrive, physical_size, read_mount_counters
from .reports import EmulatorCounters

__all__ = [
    "DriveOptions",
    "EmulatedDrive",
    "EmulatorCounters",
    "FaultyDrive",
    "physical_size",
    "read_mount_counters",
]


class DriveOptions(TypedDict, total=False):
    """The keywords of a drive. Any others that are given change the `preset`."""

    preset: Literal["polarcsd"]
    codec: Literal["zstd", "deflate", "none"]
    level: int
    min_stored_size: int
    rounding: int
    block_overhead: int
    fixed_blocks: int
    physical_capacity: int
    flash_size: int
    flash_spare_percent: int
    erase_unit: int
    mapping_unit: int
