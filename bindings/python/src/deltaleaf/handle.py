"""What every object that a store hands out is made of."""

from . import _native

DEFAULT_TREE = 0


class Handle(_native.TreeHandle):
    """One tree of a store, or of one of its snapshots, transactions, batches or bulk loads."""

    def __init__(self, target: _native.Target, tree: int) -> None:
        self._target = target
        self._tree = tree

    def _find_tree(self, name: str | None) -> int:
        return DEFAULT_TREE if name is None else self._target.open_tree(name)
