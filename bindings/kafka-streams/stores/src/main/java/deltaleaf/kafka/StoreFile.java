package deltaleaf.kafka;

import deltaleaf.Db;
import deltaleaf.DeltaleafException;
import deltaleaf.Event;
import deltaleaf.Options;
import deltaleaf.Tree;
import deltaleaf.WriteBatch;
import deltaleaf.WriteOptions;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.query.Position;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file of one store of one task. The data is in the default tree, and a second tree holds the
 * {@link CommitRecord}.
 *
 * <p>The changelog takes the WAL's place. A crash returns the file to its last checkpoint, which
 * holds the writes up to some point and none after it, so offsets are never ahead of their data.
 * One thread uses it at a time.
 */
final class StoreFile {
  private static final Logger LOG = LoggerFactory.getLogger(StoreFile.class);
  private static final String BOOKKEEPING = "kafka-streams";
  private static final byte[] COMMIT = "commit".getBytes(StandardCharsets.UTF_8);
  // This key is there while the data has writes that no commit covers.
  private static final byte[] UNCOMMITTED = "uncommitted".getBytes(StandardCharsets.UTF_8);

  // The default is 1 MiB or more for each of what may be hundreds of files, so that removes work on
  // a full disk. Streams stops at the first failed write anyway, and frees space by deleting files.
  private static final int RESERVE_BYTES = 64 << 10;

  private final Db db;
  private final Tree bookkeeping;
  private final long checkpointInterval;
  private long checkpointedAt = System.nanoTime();
  private CommitRecord lastCommit;
  private boolean hasUncommittedWrites;

  private StoreFile(Db db, String layout, DeltaleafConfig config) throws IOException {
    this.db = db;
    checkpointInterval = config.checkpointIntervalNanos();
    bookkeeping = db.createTree(BOOKKEEPING);
    hasUncommittedWrites = db.get(bookkeeping, UNCOMMITTED) != null;
    byte[] recorded = db.get(bookkeeping, COMMIT);
    if (recorded == null) {
      lastCommit = CommitRecord.ofNewStore(layout);
      db.put(bookkeeping, COMMIT, lastCommit.encode(), WriteOptions.NO_SYNC);
    } else {
      lastCommit = CommitRecord.decode(recorded);
    }
  }

  /** Opens the file, or begins it anew if its data cannot be used. Streams then restores it. */
  static StoreFile open(Path path, String layout, DeltaleafConfig config, Options shared)
      throws IOException {
    Files.createDirectories(path.getParent());
    Options options =
        shared
            .wal(false)
            .reserveSize(RESERVE_BYTES)
            .maxKeySize(Options.MAX_LONG_KEY_SIZE)
            .compression(config.compression())
            .directIo(config.directIo())
            .onEvent(event -> log(path, event));
    Db db = Db.open(path, options);
    String objection;
    try {
      StoreFile file = new StoreFile(db, layout, config);
      objection = file.objection(layout, config);
      if (objection == null) {
        return file;
      }
    } catch (IOException | RuntimeException e) {
      closeAfter(e, db);
      throw e;
    }
    LOG.warn("Discarding {}, because {}", path, objection);
    db.close();
    Files.delete(path);
    return open(path, layout, config, options);
  }

  Db db() {
    return db;
  }

  CommitRecord lastCommit() {
    return lastCommit;
  }

  /** It must come before a write that Streams may yet abort. */
  void markUncommitted() {
    if (!hasUncommittedWrites) {
      db.put(bookkeeping, UNCOMMITTED, new byte[0], WriteOptions.NO_SYNC);
      hasUncommittedWrites = true;
    }
  }

  /** Writes the batch together with the record of the commit. */
  void commit(WriteBatch batch, Map<TopicPartition, Long> offsets, Position position) {
    CommitRecord commit = new CommitRecord(lastCommit.layout(), offsets, position);
    // Streams commits idle stores too, and those should cost no writes.
    if (!commit.equals(lastCommit)) {
      batch.put(bookkeeping, COMMIT, commit.encode());
    }
    if (hasUncommittedWrites) {
      batch.remove(bookkeeping, UNCOMMITTED);
    }
    if (batch.size() > 0) {
      db.write(batch, WriteOptions.NO_SYNC);
    }
    lastCommit = commit;
    hasUncommittedWrites = false;
    if (System.nanoTime() - checkpointedAt >= checkpointInterval) {
      db.checkpoint();
      checkpointedAt = System.nanoTime();
    }
  }

  private String objection(String layout, DeltaleafConfig config) throws IOException {
    if (hasUncommittedWrites && config.isExactlyOnce()) {
      return "it may hold writes of a transaction that was aborted";
    }
    if (lastCommit.layout().equals(layout)) {
      return null;
    }
    String change = "it holds " + lastCommit.layout() + ", and the application now keeps " + layout;
    if (lastCommit.mayBeTheOnlyCopy()) {
      throw new IOException(change + ". It has no changelog, so delete it only if its data may go");
    }
    return change;
  }

  private static void log(Path path, Event event) {
    if (event.kind() == Event.Kind.STALL) {
      LOG.debug("{}: {}", path, event.message());
    } else {
      LOG.error("{}: {}", path, event.message());
    }
  }

  private static void closeAfter(Exception failure, Db db) {
    try {
      db.close();
    } catch (DeltaleafException e) {
      failure.addSuppressed(e);
    }
  }
}
