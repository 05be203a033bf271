"""The keywords of `open`. They have the names, meanings and defaults of the C++ Options."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from ._native import Runtime
from .merging import BuiltInOperator, MergeOperator
from .reports import Event
from .times import Duration, duration_ms

Compression: TypeAlias = Literal["none", "zstd", "lz4"]


class TreeOptions(TypedDict, total=False):
    """What holds for one tree while the store is open."""

    merge_operator: BuiltInOperator | MergeOperator | None
    ttl: Duration | None


class Options(TreeOptions, total=False):
    """`merge_operator` and `ttl` are the default tree's, and `trees` has those of named ones."""

    sync: bool
    """Whether a commit is durable on return, unless its own call says otherwise. It is on."""
    compression: Compression
    """Pick "zstd" for a new store, unless the drive compresses."""
    memory_budget: int
    page_size: int
    log_blocks: int
    max_key_size: int
    delta_buffer: bool
    wal: bool
    wal_size: int
    sync_interval: Duration
    reserve_size: int
    read_only: bool
    create_if_missing: bool
    erase_device: bool
    direct_io: bool
    io_uring: bool
    flush_threads: int
    file_mode: int
    upgrade_format: bool
    zero_freed_blocks: bool
    twig_logs: Literal["automatic", "always", "never"]
    trees: Mapping[str, TreeOptions]
    clock: Callable[[], float] | None
    """The time that records expire by, as time.time() gives it. Any thread may call it."""
    runtime: Runtime | None
    """It takes the place of `memory_budget` and `flush_threads`."""
    survive_process_death: bool
    on_event: Callable[[Event], object] | None
    """A thread of the store calls it. It must not use a store."""


def native_options(options: Mapping[str, Any]) -> dict[str, object]:
    """Options or TreeOptions in plain types. The native module checks names and ranges."""
    native = {name: value for name, value in options.items() if value is not None}
    for name in native.keys() & {"ttl", "sync_interval"}:
        native[name] = duration_ms(native[name], name)
    if "merge_operator" in native:
        native["merge_operator"] = _native_operator(native["merge_operator"])
    if "trees" in native:
        native["trees"] = {
            name: native_options(_as_mapping(tree, f"trees[{name!r}]"))
            for name, tree in _as_mapping(native["trees"], "trees").items()
        }
    return native


def _native_operator(operator: object) -> str | dict[str, object]:
    if isinstance(operator, str):
        return operator
    if isinstance(operator, MergeOperator):
        return vars(operator)
    given = type(operator).__name__
    raise TypeError(f"merge_operator must be a built-in one's name or a MergeOperator, not {given}")


def _as_mapping(given: object, name: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a dict, not {type(given).__name__}")
    return given
