"""One ordered key space of an open store."""

from collections.abc import Iterable

from . import _native
from .commits import Batch, BulkLoader, Transaction
from .reports import Estimate
from .snapshot import Snapshot
from .times import Duration, Instant, expiry_ms
from .writing import ReaderWriter, Records


class Tree(ReaderWriter):
    """A mutable mapping of bytes, in which each write is a commit. Threads may share it.

    With `sync=False` a commit keeps its place in the order, and is durable within `sync_interval`
    or at `Store.sync`. Without `sync`, the option of `open` holds.
    """

    _target: _native.Store

    def put(
        self,
        key: bytes,
        value: bytes,
        *,
        ttl: Duration | None = None,
        expires_at: Instant | None = None,
        sync: bool | None = None,
    ) -> None:
        if ttl is None and expires_at is None:
            self._target.put(self._tree, key, value, 0, None, sync)
        else:
            self._target.put(self._tree, key, value, *expiry_ms(ttl, expires_at), sync)

    def merge(
        self,
        key: bytes,
        operand: bytes,
        *,
        ttl: Duration | None = None,
        expires_at: Instant | None = None,
        sync: bool | None = None,
    ) -> None:
        self._target.merge(self._tree, key, operand, *expiry_ms(ttl, expires_at), sync)

    def remove(self, key: bytes, *, sync: bool | None = None) -> None:
        self._target.remove(self._tree, key, sync)

    def update(self, records: Records = (), /, **named: bytes) -> None:
        """Puts the records of a mapping, or pairs of key and value, as one commit."""
        with self.batch() as batch:
            batch.update(records, **named)

    def multi_get(self, keys: Iterable[bytes]) -> list[bytes | None]:
        """The values at one moment, in the order of `keys`. The device reads go out in batches."""
        with self.snapshot() as moment:
            return moment.multi_get(keys)

    def estimate(self, begin: bytes | None = None, end: bytes | None = None) -> Estimate:
        """About how much the range holds. Unlike `len`, it reads no leaf."""
        return self._target.estimate(self._tree, begin, end)

    def merge_operator_name(self) -> str | None:
        """The name that the tree has recorded, or None before its first merge."""
        return self._target.merge_operator_name(self._tree)

    def snapshot(self) -> Snapshot:
        """This tree as it is now. Its `tree` gives the others at the same moment."""
        return Snapshot(_native.Snapshot(self._target), self._tree)

    def batch(self, *, sync: bool | None = None) -> Batch:
        """Collects changes for one commit. Its `tree` reaches the other trees."""
        return Batch(_native.Batch(self._target, sync), self._tree)

    def transaction(self, *, sync: bool | None = None) -> Transaction:
        """Begins a transaction. Its `tree` reaches the other trees."""
        return Transaction(_native.Transaction(self._target, sync), self._tree)

    def bulk_load(self) -> BulkLoader:
        """Begins a load. Until it ends, this thread's other writes raise LockedError."""
        return BulkLoader(_native.BulkLoader(self._target), self._tree)
