"""Merge operators, which say what `merge` does to a key's value."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from .errors import InvalidArgumentError

BuiltInOperator: TypeAlias = Literal["add", "min", "max", "append"]


@dataclass(frozen=True)
class MergeOperator:
    """`function(key, value, operand)` gives the new value. For a missing key, `value` is None.

    It runs later, also on the store's own threads, and may see an operand more than once. So it
    must always give the same result, and must not use a store. If it raises, reading the key
    raises MergeFailedError, and the store keeps the value and the operands.
    """

    name: str
    """A tree records it at its first merge, and takes no other from then on."""
    function: Callable[[bytes, bytes | None, bytes], bytes]
    _: KW_ONLY
    is_associative: bool = False
    """One operand applied to another gives an operand that does the work of both."""
    operand_size: int = 0
    """Unless it is 0, `merge` refuses an operand of any other size."""


def encode_int(number: int) -> bytes:
    """The form that "add", "min" and "max" work on: 8 bytes, signed and little-endian."""
    return number.to_bytes(8, "little", signed=True)


def decode_int(value: bytes) -> int:
    """The reverse of `encode_int`."""
    if len(value) != 8:
        raise InvalidArgumentError(f"an integer has 8 bytes, and this value has {len(value)}")
    return int.from_bytes(value, "little", signed=True)
