"""What the search tries, and at which sizes."""

from dataclasses import dataclass, field

Flags = dict[str, object]

# RocksDB's defaults leave this many files in L0 between the trigger and a slowdown, or a stop.
SLOWDOWN_AFTER, STOP_AFTER = 16, 32
CODECS = {"none": "kNoCompression", "lz4": "kLZ4Compression", "zstd": "kZSTD"}


@dataclass(frozen=True)
class Share:
    """One share of memory. The data is as little as still gives an LSM its shape."""

    data_per_memory: int
    size_mib: int
    # Of a leveled run, in passes over the data. More memory makes longer cycles of compaction.
    warmup: float
    passes: float
    # Operations among which reads are timed, after as many to warm up. L0 fills several times.
    timed_ops: str


SHARES = (
    Share(32, 64, warmup=0.5, passes=1.5, timed_ops="150k"),
    Share(500, 250, warmup=0.25, passes=0.5, timed_ops="60k"),
)


def _l0_options(trigger: int) -> Flags:
    return {
        "rocksdb.level0_file_num_compaction_trigger": trigger,
        "rocksdb.level0_slowdown_writes_trigger": trigger + SLOWDOWN_AFTER,
        "rocksdb.level0_stop_writes_trigger": trigger + STOP_AFTER,
    }


def _table_options(block_kib: int, codec: str) -> Flags:
    return {
        "rocksdb.block_based_table_factory": f"{{block_size={block_kib << 10}}}",
        "rocksdb.compression": CODECS[codec],
    }


def _size(share: Share, least_memory_kib: int = 0) -> Flags:
    memory_kib = max((share.size_mib << 10) // share.data_per_memory, least_memory_kib)
    return {"size": f"{memory_kib * share.data_per_memory}k", "memory": f"{memory_kib}k"}


@dataclass(frozen=True)
class Leveled:
    trigger: int
    base_memtables: int
    block_kib: int
    codec: str
    kind: str = field(default="leveled", init=False)

    def flags(self, share: Share) -> Flags:
        length = {"warmup": f"{share.warmup}x", "passes": share.passes}
        shape = {"engine": "rocksdb", "rocksdb.base_level_memtables": self.base_memtables}
        options = _l0_options(self.trigger) | _table_options(self.block_kib, self.codec)
        return _size(share) | length | shape | options


@dataclass(frozen=True)
class Universal:
    trigger: int
    block_kib: int
    codec: str
    kind: str = field(default="universal", init=False)

    def flags(self, share: Share) -> Flags:
        # It rewrites everything once its runs hold three times the data, so a cycle is two passes.
        length = {"engine": "rocksdb-universal", "warmup": "0.5x", "passes": 2}
        options = _l0_options(self.trigger) | _table_options(self.block_kib, self.codec)
        return _size(share) | length | options


@dataclass(frozen=True)
class Deltaleaf:
    page_kib: int
    log_blocks: int
    store: str = "file"
    kind: str = field(default="deltaleaf", init=False)

    def flags(self, share: Share) -> Flags:
        layout = {"page-size": f"{self.page_kib}k", "log-blocks": self.log_blocks}
        run = {"engine": "deltaleaf", "store": self.store, "passes": share.passes}
        return _size(share, least_memory_kib=1024) | layout | run


Setting = Leveled | Universal | Deltaleaf

# The settings of the engine `rocksdb`, whose reads the others are held to.
DEFAULT = Leveled(4, 4, 4, "none")
# The shape of the tree matters most, so the other two dimensions are varied around one shape.
LEVELED = (
    DEFAULT,
    Leveled(4, 4, 16, "zstd"),
    Leveled(4, 16, 16, "zstd"),
    *(Leveled(trigger, base, 16, "zstd") for trigger in (8, 14, 20, 32) for base in (16, 128)),
    Leveled(14, 16, 4, "none"),
    Leveled(14, 16, 16, "lz4"),
    Leveled(14, 48, 16, "zstd"),
    *(Leveled(trigger, 16, block, "zstd") for trigger in (14, 20) for block in (4, 64)),
)
UNIVERSAL = (Universal(12, 4, "none"), Universal(12, 16, "zstd"), Universal(32, 16, "zstd"))
# By share of memory. At 1/500 each of these takes minutes.
DELTALEAF = {
    32: (Deltaleaf(32, 8), Deltaleaf(32, 8, "raw"), Deltaleaf(32, 4), Deltaleaf(16, 8)),
    500: (Deltaleaf(32, 8), Deltaleaf(16, 2)),
}
