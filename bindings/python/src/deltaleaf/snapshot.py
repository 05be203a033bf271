"""Many reads of one moment."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from .reading import Reader

if TYPE_CHECKING:
    from typing_extensions import Self


class Snapshot(Reader):
    """One moment of every tree. Threads may share it. It holds device space until it is closed."""

    _target: _native.Snapshot

    def multi_get(self, keys: Iterable[bytes]) -> list[bytes | None]:
        """The values in the order of `keys`. The device reads go out in batches."""
        return self._target.multi_get(self._tree, tuple(keys))

    def tree(self, name: str | None) -> "Snapshot":
        """The same snapshot, for another tree. None is the default tree."""
        return Snapshot(self._target, self._find_tree(name))

    def tree_names(self) -> list[str]:
        """The named trees at that moment, sorted."""
        return self._target.tree_names()

    def close(self) -> None:
        """Ends it, for all trees and scans."""
        self._target.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
