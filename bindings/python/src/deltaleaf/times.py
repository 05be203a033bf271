"""Python counts time in seconds, and the library in milliseconds."""

import math
from datetime import datetime, timedelta
from typing import Final, TypeAlias

from .errors import InvalidArgumentError

Duration: TypeAlias = float | timedelta
"""A number is in seconds."""

Instant: TypeAlias = float | datetime
"""A number is in seconds since 1970, as from time.time()."""

NO_EXPIRY: Final = math.inf
"""As a `ttl`: for ever, whatever the tree's default is."""

_MOST_MILLISECONDS: Final = 2**63 - 1


def duration_ms(duration: Duration, name: str) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    milliseconds = _to_milliseconds(seconds, name, "timedelta")
    if seconds <= 0:
        raise InvalidArgumentError(f"{name} must be above 0, not {duration!r}")
    # To the library, 0 means that none was given.
    return max(milliseconds, 1)


def expiry_ms(ttl: Duration | None, expires_at: Instant | None) -> tuple[int, int | None]:
    ttl_ms = 0 if ttl is None else duration_ms(ttl, "ttl")
    if expires_at is None:
        return ttl_ms, None
    if ttl is not None:
        raise InvalidArgumentError("give a ttl or expires_at, and not both")
    seconds = expires_at.timestamp() if isinstance(expires_at, datetime) else expires_at
    return 0, _to_milliseconds(seconds, "expires_at", "datetime")


def _to_milliseconds(seconds: float, name: str, other_type: str) -> int:
    try:
        is_nan = math.isnan(seconds)
    except TypeError:
        given = type(seconds).__name__
        raise TypeError(f"{name} must be seconds or a {other_type}, not {given}") from None
    if is_nan:
        raise InvalidArgumentError(f"{name} is not a number")
    return round(min(max(float(seconds) * 1000, 0), _MOST_MILLISECONDS))
