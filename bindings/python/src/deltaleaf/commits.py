"""The three ways to commit many changes, all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from . import _native
from .errors import ClosedError
from .handle import Handle
from .writing import Putter, ReaderWriter, Writer

if TYPE_CHECKING:
    from typing_extensions import Self


class Commit(Handle):
    """It commits when its `with` block ends, and rolls back if that raises or it is dropped."""

    def tree(self, name: str | None) -> "Self":
        """The same commit, for another tree. None is the default tree."""
        return type(self)(self._target, self._find_tree(name))

    def commit(self) -> None:
        """Ends it, whether or not that succeeds."""
        self._target.commit()

    def rollback(self) -> None:
        """Ends it, and drops its changes. Once it has ended, this does nothing."""
        self._target.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *details: object) -> None:
        try:
            if exception_type is None and not self._target.closed:
                self.commit()
        finally:
            self.rollback()


class Batch(Commit, Writer):
    """Changes that are applied in order. It reads nothing, so `del` takes a missing key too."""


class BulkLoader(Commit, Putter):
    """Any amount of records, within the memory budget. Sorted keys are written once.

    `tree` creates a missing tree as part of the load. Other threads' writes wait until the load
    ends, unless it fills only trees that it has created.
    """


class Transaction(Commit, ReaderWriter):
    """One moment of the store with its own writes on top. It is serializable, and takes no lock.

    The commit raises ConflictError, and changes nothing, if something that it read has changed.
    """

    _target: _native.Transaction

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undoes the writes of its `with` block if that raises. Savepoints nest."""
        self._target.set_savepoint()
        end = self._target.rollback_to_savepoint
        try:
            yield
            end = self._target.release_savepoint
        finally:
            # The block may have ended the whole transaction.
            with suppress(ClosedError):
                end()
