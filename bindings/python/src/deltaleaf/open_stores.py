"""Looks after the stores that a program has not closed."""

import atexit
from contextlib import ExitStack, suppress
from weakref import WeakSet

from . import _native
from .errors import ClosedError, ReadOnlyError

_open: WeakSet[_native.Store] = WeakSet()
# The garbage collector must not close these. It may run inside a merge operator, on one of the
# store's own threads, which would then wait for itself.
_calling_python: set[_native.Store] = set()


def track(store: _native.Store) -> None:
    """Call it when a store has opened, closed or been given a Python function."""
    if store.closed:
        _calling_python.discard(store)
        return
    _open.add(store)
    if store.calls_python:
        _calling_python.add(store)


def _finish(store: _native.Store) -> None:
    if store.calls_python:
        # Its threads cannot call Python much longer.
        store.close()
        return
    # Python may never destroy it. It stays open for later exit handlers and for destructors.
    with suppress(ClosedError, ReadOnlyError):
        store.sync()


@atexit.register
def _finish_all() -> None:
    # The stack goes on to the other stores if one of them raises.
    with ExitStack() as stack:
        for store in list(_open):
            stack.callback(_finish, store)
