"""Opening a store, and what concerns all of its trees."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from . import _native, open_stores
from .emulator import EmulatedDrive, FaultyDrive
from .handle import DEFAULT_TREE
from .options import Compression, Options, TreeOptions, native_options
from .reports import SalvageReport, Stats, VerifyReport
from .tree import Tree

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
Place: TypeAlias = Path | EmulatedDrive | FaultyDrive

Progress: TypeAlias = Callable[[int, int], object]
"""It gets the bytes done and an estimate of all. It may read the store, or raise to stop."""


class Store(Tree):
    """An open store, which is also its default tree."""

    def create_tree(self, name: str, **options: Unpack[TreeOptions]) -> Tree:
        """Opens the tree, and first creates it if it is missing.

        Options take the place of those that `open` was given for it.
        """
        try:
            return Tree(self._target, self._target.create_tree(name, native_options(options)))
        finally:
            open_stores.track(self._target)

    def tree(self, name: str | None) -> Tree:
        """Opens a tree that exists. None is the default tree."""
        return Tree(self._target, self._find_tree(name))

    def drop_tree(self, name: str) -> None:
        """Removes the tree and its keys, atomically and durably."""
        self._target.drop_tree(name)

    def tree_names(self) -> list[str]:
        """The named trees, sorted."""
        with self.snapshot() as moment:
            return moment.tree_names()

    def sync(self) -> None:
        """Makes every earlier commit durable. A read-only store has none, and does nothing."""
        self._target.sync()

    def checkpoint(self) -> None:
        """Writes every earlier commit to its leaf. The store takes those it needs by itself."""
        self._target.checkpoint()

    def backup(
        self,
        copy: Place,
        *,
        compression: Compression | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Writes one moment to a new store, while writers go on. To restore, open the copy.

        It refuses a path that exists, and leaves nothing there if it fails or is interrupted. With
        `compression`, the copy has that layout in place of the store's own.
        """
        self._target.backup(copy, compression, progress)

    def compact(self, *, progress: Progress | None = None) -> None:
        """Folds every log into its page, while writers go on. It can rewrite the whole store."""
        self._target.compact(progress)

    def shrink(self, *, progress: Progress | None = None) -> None:
        """Moves data to the front of the file and cuts off the rest. Writers wait meanwhile."""
        self._target.shrink(progress)

    def verify(self, *, progress: Progress | None = None) -> VerifyReport:
        """Reads and checks the whole store. Damage raises CorruptionError, which names it."""
        return self._target.verify(progress)

    def refresh(self) -> None:
        """Moves a read-only store on to what its writer has synced. Scans keep their moment."""
        self._target.refresh()

    def stats(self, *, with_trees: bool = False) -> Stats:
        """`with_trees` fills `trees`, for which it may read a little."""
        return self._target.stats(with_trees)

    def stats_as_json(self) -> str:
        return self._target.stats_as_json()

    @property
    def closed(self) -> bool:
        return self._target.closed

    def close(self) -> None:
        """Takes a last checkpoint, and lets go of the device even if that fails.

        Later calls raise ClosedError, as may those that other threads are in.
        """
        try:
            self._target.close()
        finally:
            open_stores.track(self._target)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open(place: Place, **options: Unpack[Options]) -> Store:
    """Opens or creates the store in a file, on a block device or on an emulated drive."""
    native = _native.Store(place, native_options(options))
    open_stores.track(native)
    return Store(native, DEFAULT_TREE)


def native_store(store: Store) -> _native.Store:
    if not isinstance(store, Store):
        raise TypeError(f"a store must be a Store, not {type(store).__name__}")
    return store._target


def stats_for_prometheus(stores: Mapping[str, Store]) -> str:
    """The stats of all in Prometheus's text format. Their names become the label `store`."""
    return _native.stats_for_prometheus({name: native_store(db) for name, db in stores.items()})


def salvage(
    store: Path, copy: Path, *, progress: Progress | None = None, **options: Unpack[Options]
) -> SalvageReport:
    """Copies all that is readable from a damaged store to a new one. The source stays as it is.

    Of the options it uses `memory_budget`, `direct_io` and `io_uring`.
    """
    return _native.salvage(store, copy, progress, native_options(options))
