"""One exception for each of the library's error codes."""

from typing import ClassVar


class Error(Exception):
    """Its message says what failed and where."""

    code: ClassVar[str] = "unknown"


class InvalidArgumentError(Error, ValueError):
    """An option or argument makes no sense."""

    code = "invalid_argument"


class TooLargeError(Error, ValueError):
    """A key or value passes its limit. Nothing was written."""

    code = "too_large"


class NotFoundError(Error):
    """No such store or named tree. A missing key is a KeyError instead."""

    code = "not_found"


class NotAStoreError(Error):
    """The path holds someone else's data."""

    code = "not_a_store"


class UnsupportedFormatError(Error):
    """A newer release wrote the store, or it is older and `upgrade_format` is off."""

    code = "unsupported_format"


class LockedError(Error):
    """The store, or the part of it that was called, is in use elsewhere."""

    code = "locked"


class ReadOnlyError(Error):
    """The store was opened read-only, or has been so since a flush failed."""

    code = "read_only"


class ConflictError(Error):
    """The transaction lost a race. Run it again."""

    code = "conflict"


class NoSpaceError(Error, OSError):
    """The device is full. Reads and removes still work."""

    code = "no_space"


class DeviceError(Error, OSError):
    """The device or the system failed. A write may still take effect, whole."""

    code = "io"


class CorruptionError(Error):
    """Stored bytes failed a check."""

    code = "corruption"


class ClosedError(Error, ValueError):
    """The store, snapshot, transaction, batch or bulk load has ended."""

    code = "closed"


class OutOfMemoryError(Error, MemoryError):
    """The budget, or the process, has too little memory."""

    code = "out_of_memory"


class MergeFailedError(Error):
    """The key's merge operator is missing, or failed. Nothing is lost."""

    code = "merge_failed"


# The native module raises from this table.
BY_CODE: dict[str, type[Error]] = {error.code: error for error in Error.__subclasses__()}
