package deltaleaf;

import java.time.Duration;
import java.util.List;

/**
 * A store's figures, as the library's stats.h describes them. Counters run from when it was opened,
 * and sizes are in bytes.
 */
public record Stats(
    int formatVersion,
    int formatVersionAtOpen,
    int pageSize,
    int logBlocks,
    int maxKeySize,
    Compression compression,
    String ioPath,
    String fileSystemNote,
    boolean readOnly,
    boolean outOfSpace,
    long commits,
    long userBytes,
    Written written,
    long deviceBytesRead,
    long deviceReads,
    long deviceWrites,
    long deviceFlushes,
    long logAppends,
    long rebases,
    long checkpoints,
    long cuts,
    long writeStalls,
    long cacheHits,
    long cacheMisses,
    long leaves,
    long pageBytes,
    long openSnapshots,
    Memory memory,
    Space space,
    long deltasSkipped,
    long twigLogAppends,
    long twigLogDrains,
    long operandsRead,
    long recordsExpired,
    Latency latency,
    Stalls stalls,
    List<TreeSize> trees) {

  /** Host bytes, by what they held. */
  public record Written(long log, long page, long largeValue, long wal, long metadata) {
    public long total() {
      return log + page + largeValue + wal + metadata;
    }
  }

  /** Native memory. The deltas and the cache are parts of what is used. */
  public record Memory(long budget, long used, long peak, long deltas, long cache) {}

  /** Logical space. On a compressing drive the zeros in it take no flash. */
  public record Space(
      long total,
      long live,
      long heldBySnapshots,
      long heldByCheckpoint,
      long wal,
      long reserve,
      long free) {}

  /** How long calls, and the store's own work, took. */
  public record Latency(
      Histogram get,
      Histogram commit,
      Histogram syncedCommit,
      Histogram flush,
      Histogram checkpoint,
      Histogram deviceFlush) {}

  /** The waits of writers, by what they waited for. */
  public record Stalls(Stall memory, Stall wal, Stall space, Stall exclusive) {}

  /** The times of several threads add up. */
  public record Stall(long count, Duration time) {}

  /** Only {@link Db#statsWithTrees} gives these. The default tree's name is empty. */
  public record TreeSize(String name, long keys, long bytes) {}
}
