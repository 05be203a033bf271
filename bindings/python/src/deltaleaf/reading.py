"""The reads that a tree, a snapshot and a transaction have in common."""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import cast

from . import _native
from .handle import Handle


class Reader(Handle, _native.Lookups, Mapping[bytes, bytes]):
    """A mapping whose keys come in bytewise order."""

    def scan(
        self,
        begin: bytes | None = None,
        end: bytes | None = None,
        *,
        prefix: bytes | None = None,
        reverse: bool = False,
    ) -> Iterator[tuple[bytes, bytes]]:
        """The keys with `begin <= key < end` that start with `prefix`, each with its value.

        A tree's scan shows the moment of this call, whatever is written later.
        """
        scan = _native.Scan(self._target, self._tree, begin, end, prefix, bool(reverse), True)
        return cast("Iterator[tuple[bytes, bytes]]", scan)

    def scan_keys(
        self,
        begin: bytes | None = None,
        end: bytes | None = None,
        *,
        prefix: bytes | None = None,
        reverse: bool = False,
    ) -> Iterator[bytes]:
        """As `scan`, without the values. It reads no large value, and applies no merge."""
        scan = _native.Scan(self._target, self._tree, begin, end, prefix, bool(reverse), False)
        return cast("Iterator[bytes]", scan)

    def expires_at(self, key: bytes) -> float | None:
        """In seconds since 1970, or None if it stays. A missing key raises KeyError."""
        found, milliseconds = self._target.expiry_of(self._tree, key)
        if not found:
            raise KeyError(key)
        return None if milliseconds is None else milliseconds / 1000

    def keys(self) -> "Keys":
        return Keys(self)

    def values(self) -> "Values":
        return Values(self)

    def items(self) -> "Items":
        return Items(self)

    def __iter__(self) -> Iterator[bytes]:
        return self.scan_keys()

    def __reversed__(self) -> Iterator[bytes]:
        return self.scan_keys(reverse=True)

    def __len__(self) -> int:
        """It counts the keys one by one."""
        return _native.Scan(self._target, self._tree, None, None, None, False, False).count()

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None


# The standard views look up each key's value anew, which is slow, and fails if another thread has
# removed the key meanwhile. These read one scan.


class Keys(KeysView[bytes]):
    _mapping: Reader

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._mapping)

    def __reversed__(self) -> Iterator[bytes]:
        return reversed(self._mapping)


class Values(ValuesView[bytes]):
    _mapping: Reader

    def __iter__(self) -> Iterator[bytes]:
        return (value for _, value in self._mapping.scan())

    def __reversed__(self) -> Iterator[bytes]:
        return (value for _, value in self._mapping.scan(reverse=True))

    def __contains__(self, value: object) -> bool:
        return any(stored == value for stored in self)


class Items(ItemsView[bytes, bytes]):
    _mapping: Reader

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        return self._mapping.scan()

    def __reversed__(self) -> Iterator[tuple[bytes, bytes]]:
        return self._mapping.scan(reverse=True)
