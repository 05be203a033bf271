package deltaleaf.kafka;

import deltaleaf.Db;
import deltaleaf.DeltaleafException;
import deltaleaf.KeyRange;
import deltaleaf.Tree;
import deltaleaf.WriteBatch;
import deltaleaf.WriteOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.ChangelogRecordDeserializationHelper;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.Query;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.query.QueryResult;
import org.apache.kafka.streams.state.internals.StoreQueryUtils;

/**
 * The bytes of one store, with its position and its commits. The three kinds of store differ only
 * in the keys that they keep here.
 *
 * <p>Its monitor guards all that changes, since queries come on other threads than writes.
 */
final class State {
  // A batch lies outside the budget, and one that is large for it is made durable, which is slow.
  private static final int RESTORE_BATCH_BYTES = 64 << 10;

  private final String name;
  private final String metricsScope;
  private final String layout;
  private final StagedWrites staged = new StagedWrites();

  private StateStoreContext context;
  private DeltaleafConfig config;
  private InstanceRuntime runtime;
  private Gauges gauges;
  private RocksDbLeftovers leftovers;
  private boolean isTransactional;
  // It is null while the store is closed.
  private volatile StoreFile file;
  // It covers all writes, and the other one those that a committed read sees.
  private volatile Position position = Position.emptyPosition();
  private Position committedPosition = position;

  State(String name, String metricsScope, String layout) {
    this.name = name;
    this.metricsScope = metricsScope;
    this.layout = layout;
  }

  String name() {
    return name;
  }

  boolean isOpen() {
    return file != null;
  }

  /** Streams opens a store again after it has wiped the task, so nothing may carry over. */
  synchronized void open(StateStoreContext context) {
    close();
    this.context = context;
    config = new DeltaleafConfig(context.appConfigs());
    isTransactional = config.isTransactional();
    Path folder =
        Objects.requireNonNull(context.stateDir(), "the context has no stateDir").toPath();
    Path path = folder.resolve("deltaleaf").resolve(name + ".dl");
    leftovers = new RocksDbLeftovers(folder, name);
    runtime = InstanceRuntime.acquire(context, config);
    try {
      file = StoreFile.open(path, layout, config, runtime.options());
    } catch (IOException | DeltaleafException e) {
      runtime.release();
      throw new ProcessorStateException(
          "Cannot open store " + name + " in " + path + ": " + e.getMessage(), e);
    }
    position = file.lastCommit().position().copy();
    committedPosition = isTransactional ? position.copy() : position;
    gauges = Gauges.ofStore(context, metricsScope, name, file.db());
  }

  /** Staged writes are dropped, and the others made durable. */
  synchronized void close() {
    if (file == null) {
      return;
    }
    Db db = file.db();
    file = null;
    staged.clear();
    gauges.remove();
    try {
      db.close();
    } catch (DeltaleafException e) {
      throw failure("close", e);
    } finally {
      runtime.release();
    }
  }

  synchronized byte[] get(byte[] key, IsolationLevel isolation) {
    Db db = requireOpen().db();
    try {
      return seesStaged(isolation) ? staged.get(key, db::get) : db.get(key);
    } catch (DeltaleafException e) {
      throw failure("read", e);
    }
  }

  /** The range's beginning must not lie past its end. */
  synchronized Scan scan(KeyRange range, boolean forward, IsolationLevel isolation) {
    return new RangeScan(
        requireOpen().db().cursor(range),
        seesStaged(isolation) ? staged.within(range, forward) : List.of(),
        forward);
  }

  /** It counts no staged write. */
  synchronized long estimateKeys() {
    try {
      return requireOpen().db().estimate(Tree.DEFAULT, KeyRange.ALL).keys();
    } catch (DeltaleafException e) {
      throw failure("estimate the size of", e);
    }
  }

  /** A null value removes the key. */
  synchronized void put(byte[] key, byte[] value) {
    Db db = requireOpen().db();
    try {
      if (isTransactional) {
        staged.put(key, value);
      } else {
        file.markUncommitted();
        if (value == null) {
          db.remove(Tree.DEFAULT, key, WriteOptions.NO_SYNC);
        } else {
          db.put(key, value, WriteOptions.NO_SYNC);
        }
      }
    } catch (DeltaleafException e) {
      throw failure("write to", e);
    }
    StoreQueryUtils.updatePosition(position, context);
  }

  /** Removes all keys below this one. An abort undoes that, unless a restore called for it. */
  synchronized void removeBelow(byte[] end, boolean isRestoring) {
    Db db = requireOpen().db();
    if (isTransactional && !isRestoring) {
      staged.removeBelow(end);
      return;
    }
    // On its own, a range removal would also be a checkpoint.
    try (WriteBatch batch = new WriteBatch()) {
      if (!isRestoring) {
        file.markUncommitted();
      }
      batch.removeRange(KeyRange.of(null, end));
      db.write(batch, WriteOptions.NO_SYNC);
    } catch (DeltaleafException e) {
      throw failure("remove expired records from", e);
    }
  }

  /**
   * Applies records of the changelog. They are committed already, so they are never staged.
   *
   * @param storedKeyOf it gives null for a record to leave out
   */
  synchronized void restore(
      Collection<ConsumerRecord<byte[], byte[]>> records, UnaryOperator<byte[]> storedKeyOf) {
    Db db = requireOpen().db();
    boolean hasPositions = config.changelogHasPositions();
    try (WriteBatch batch = new WriteBatch()) {
      long bytes = 0;
      for (ConsumerRecord<byte[], byte[]> record : records) {
        ChangelogRecordDeserializationHelper.applyChecksAndUpdatePosition(
            record, hasPositions, committedPosition);
        byte[] key = storedKeyOf.apply(record.key());
        if (key != null) {
          add(batch, key, record.value());
          bytes += key.length + (record.value() == null ? 0 : record.value().length);
        }
        if (bytes >= RESTORE_BATCH_BYTES) {
          db.write(batch, WriteOptions.NO_SYNC);
          batch.clear();
          bytes = 0;
        }
      }
      db.write(batch, WriteOptions.NO_SYNC);
    } catch (DeltaleafException e) {
      throw failure("restore", e);
    }
    position.merge(committedPosition);
  }

  /** An empty map forgets all offsets, and a null in it that of one partition. */
  synchronized void commit(Map<TopicPartition, Long> changelogOffsets) {
    if (file == null || leftovers.areBeingMigrated()) {
      return;
    }
    Map<TopicPartition, Long> offsets = new HashMap<>();
    if (!changelogOffsets.isEmpty() && file.lastCommit().offsets() != null) {
      offsets.putAll(file.lastCommit().offsets());
    }
    offsets.putAll(changelogOffsets);
    offsets.values().removeIf(Objects::isNull);
    try (WriteBatch batch = new WriteBatch()) {
      staged.addTo(batch);
      file.commit(batch, offsets, position.copy());
    } catch (DeltaleafException e) {
      throw failure("commit", e);
    }
    staged.clear();
    committedPosition.merge(position);
  }

  synchronized Long committedOffset(TopicPartition partition) {
    Map<TopicPartition, Long> offsets = requireOpen().lastCommit().offsets();
    return offsets == null ? null : offsets.get(partition);
  }

  long uncommittedBytes() {
    return staged.bytes();
  }

  Position position() {
    return position;
  }

  /** Holding the monitor makes the answer and its position agree. */
  synchronized <R> QueryResult<R> query(
      Query<R> query, PositionBound bound, QueryConfig terms, StateStore store) {
    Position seen = seesStaged(terms.getIsolationLevel()) ? position : committedPosition;
    return StoreQueryUtils.handleBasicQueries(query, bound, terms, store, seen, context);
  }

  StoreFile requireOpen() {
    StoreFile open = file;
    if (open == null) {
      throw new InvalidStateStoreException("Store " + name + " is closed");
    }
    return open;
  }

  /** Streams' own exception for one of deltaleaf's. */
  StreamsException failure(String action, DeltaleafException cause) {
    String message = "Cannot " + action + " store " + name + ": " + cause.getMessage();
    return cause instanceof DeltaleafException.Closed
        ? new InvalidStateStoreException(message, cause)
        : new ProcessorStateException(message, cause);
  }

  static void add(WriteBatch batch, byte[] key, byte[] value) {
    if (value == null) {
      batch.remove(key);
    } else {
      batch.put(key, value);
    }
  }

  private boolean seesStaged(IsolationLevel isolation) {
    return isTransactional && isolation != IsolationLevel.READ_COMMITTED;
  }
}
