"""Incremental backups in a folder, and whole ones as a stream. Writers go on meanwhile."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, TypedDict

from . import _native
from .errors import CorruptionError
from .options import Compression
from .reports import BackupInfo, BackupVerifyReport
from .store import Path, Place, Progress, Store, native_store

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class RestoreOptions(TypedDict, total=False):
    id: int
    """Which of a folder's backups. Without one it is the newest."""
    replace: bool
    """Lets the restored store take the place of a file that nobody has open, once it is whole."""
    compression: Compression
    """The restored store's layout, if not that of the original."""


def add(
    store: Store,
    folder: Path,
    *,
    full: bool = False,
    adopt: bool = False,
    progress: Progress | None = None,
) -> BackupInfo:
    """Adds a backup that has only what differs from the folder's newest, unless it is `full`.

    With `adopt` it goes on from the backups of another store.
    """
    options = {"full": full, "adopt": adopt}
    return _native.add_backup(native_store(store), folder, progress, options)


def list_all(folder: Path) -> list[BackupInfo]:
    """Oldest first."""
    return _native.list_backups(folder)


def examine(
    folder: Path, id: int | None = None, *, progress: Progress | None = None
) -> BackupVerifyReport:
    """Reads and checks each file of one backup, or of all, and lists the damage."""
    return _native.examine_backups(folder, id, progress)


def verify(
    folder: Path, id: int | None = None, *, progress: Progress | None = None
) -> BackupVerifyReport:
    """The same, but damage raises CorruptionError."""
    report = examine(folder, id, progress=progress)
    if report.damage:
        raise CorruptionError(report.damage[0])
    return report


def prune(folder: Path, keep: int) -> int:
    """Removes all but the newest `keep`, and returns the bytes that it freed."""
    return _native.prune_backups(folder, keep)


def remove(folder: Path, id: int) -> int:
    """The same for one backup. All others stay whole."""
    return _native.remove_backup(folder, id)


def restore(
    folder: Path,
    store: Place,
    *,
    progress: Progress | None = None,
    **options: Unpack[RestoreOptions],
) -> BackupInfo:
    """Makes a new store from a backup. It gets its name only when it is whole."""
    return _native.restore_backup(folder, store, progress, options)


def write_stream(store: Store, stream: Writable, *, progress: Progress | None = None) -> None:
    """Writes a whole backup to a binary file object, such as a pipe."""

    # An unbuffered file may take only a part.
    def write_all(data: bytes) -> None:
        while isinstance(taken := stream.write(data), int) and taken < len(data):
            data = data[taken:]

    _native.write_backup_stream(native_store(store), write_all, progress)


def restore_stream(
    stream: Readable,
    store: Place,
    *,
    progress: Progress | None = None,
    **options: Unpack[RestoreOptions],
) -> None:
    """As `restore`, from what `write_stream` wrote."""
    _native.restore_backup_stream(stream.read, store, progress, options)
