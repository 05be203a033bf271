package deltaleaf.kafka.benchmark;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/**
 * Bounds the memory of Kafka's RocksDB stores: one cache for all of them, which also pays for their
 * indexes, filters and write buffers. All else stays as Kafka sets it.
 */
public final class BoundedRocksDb implements RocksDBConfigSetter {
  static final String SHARED = "benchmark.rocksdb";
  private static final int ARENA_BLOCK = 32 << 10;

  record Shared(
      LRUCache cache, WriteBufferManager buffers, CompressionType codec, boolean directIo) {
    static Shared of(Plan plan, Workload workload, String codec) {
      RocksDB.loadLibrary();
      // Even empty write buffers take memory, which would leave a small budget none for records.
      long extra = 2L * ARENA_BLOCK * plan.number("partitions") * workload.databasesPerPartition();
      // Half may go to write buffers, and a tenth is kept for indexes and filters.
      LRUCache cache = new LRUCache(plan.memoryBytes() + extra, -1, false, 0.1);
      CompressionType type =
          switch (codec) {
            case "zstd" -> CompressionType.ZSTD_COMPRESSION;
            case "lz4" -> CompressionType.LZ4_COMPRESSION;
            default -> CompressionType.NO_COMPRESSION;
          };
      return new Shared(
          cache,
          new WriteBufferManager(plan.memoryBytes() / 2 + extra, cache),
          type,
          !plan.isOn("page-cache"));
    }
  }

  @Override
  public void setConfig(String store, Options options, Map<String, Object> settings) {
    Shared shared = (Shared) settings.get(SHARED);
    BlockBasedTableConfig tables = (BlockBasedTableConfig) options.tableFormatConfig();
    tables.setBlockCache(shared.cache());
    tables.setCacheIndexAndFilterBlocks(true);
    tables.setCacheIndexAndFilterBlocksWithHighPriority(true);
    options.setTableFormatConfig(tables);
    options.setWriteBufferManager(shared.buffers());
    // Write buffers grow by this step. With the default of 1 MiB, many stores would use up their
    // share while still empty, and flush after every few records.
    options.setArenaBlockSize(ARENA_BLOCK);
    options.setCompressionType(shared.codec());
    options.setUseDirectReads(shared.directIo());
    options.setUseDirectIoForFlushAndCompaction(shared.directIo());
  }

  @Override
  public void close(String store, Options options) {
    // The cache and the buffers' manager serve the other stores too, until the process ends.
  }
}
