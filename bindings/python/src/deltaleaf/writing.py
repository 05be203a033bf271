"""The writes that trees, transactions, batches and bulk loads have in common."""

from collections.abc import Iterable, MutableMapping
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from .handle import Handle
from .reading import Reader
from .times import Duration, Instant, expiry_ms

if TYPE_CHECKING:
    from _typeshed import SupportsKeysAndGetItem

Records: TypeAlias = "SupportsKeysAndGetItem[bytes, bytes] | Iterable[tuple[bytes, bytes]]"


class Putter(Handle, _native.Assignments):
    """Takes records, by `put`, `update` and `[key] = value`."""

    def put(
        self,
        key: bytes,
        value: bytes,
        *,
        ttl: Duration | None = None,
        expires_at: Instant | None = None,
    ) -> None:
        """Without `ttl` or `expires_at`, the tree's default holds."""
        self._target.put(self._tree, key, value, *expiry_ms(ttl, expires_at), None)

    def update(self, records: Records = (), /, **named: bytes) -> None:
        """Puts the records of a mapping, or pairs of key and value."""
        if isinstance(records, Reader):
            records = records.scan()
        # The standard loop needs nothing of a mapping but its assignment.
        MutableMapping.update(self, records, **named)  # type: ignore[call-overload]

    def _delete(self, key: bytes) -> None:
        """`del` comes here."""
        self._target.remove(self._tree, key, None)


class Writer(Putter):
    """None of these reads the store."""

    def merge(
        self,
        key: bytes,
        operand: bytes,
        *,
        ttl: Duration | None = None,
        expires_at: Instant | None = None,
    ) -> None:
        """Has the tree's operator change the value. The expiry is for a record that it creates."""
        self._target.merge(self._tree, key, operand, *expiry_ms(ttl, expires_at), None)

    def remove(self, key: bytes) -> None:
        """Removing a missing key succeeds."""
        self._target.remove(self._tree, key, None)

    def remove_range(self, begin: bytes | None, end: bytes | None) -> None:
        """Removes the keys with `begin <= key < end`, as one change. None is no bound."""
        self._target.remove_range(self._tree, begin, end)


class ReaderWriter(Reader, Writer, MutableMapping[bytes, bytes]):
    def clear(self) -> None:
        """Removes all of this tree's keys, as one change."""
        self.remove_range(None, None)

    def _delete(self, key: bytes) -> None:
        # A mapping must raise KeyError for a missing key. This read does that without the value,
        # so a key on which the merge operator fails can be deleted too.
        self.expires_at(key)
        self._target.remove(self._tree, key, None)
