package deltaleaf.kafka;

import deltaleaf.Cursor;
import deltaleaf.DeltaleafException;
import deltaleaf.KeyRange;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.RecordBatchingStateRestoreCallback;
import org.apache.kafka.streams.processor.internals.metrics.StreamsMetricsImpl;
import org.apache.kafka.streams.processor.internals.metrics.TaskMetrics;

/**
 * Keeps windows or sessions in segments of time, each a range of keys, so that one range removal
 * drops all that has expired. The monitor of its state guards it.
 */
final class Segments {
  private final State state;
  private final Retention retention;
  private final TimedKey keys;
  // The segments that may have records, so that a query over all time looks only at those.
  private final NavigableSet<Long> present = new TreeSet<>();
  // The latest time that was written since the store was opened.
  private long streamTime;
  private StateStoreContext context;
  private Sensor droppedRecords;

  Segments(State state, Retention retention, TimedKey keys) {
    this.state = state;
    this.retention = retention;
    this.keys = keys;
  }

  State state() {
    return state;
  }

  long retentionPeriod() {
    return retention.period();
  }

  void init(StateStoreContext context, StateStore root) {
    this.context = context;
    open();
    if (context.metrics() instanceof StreamsMetricsImpl metrics) {
      droppedRecords =
          TaskMetrics.droppedRecordsSensor(
              Thread.currentThread().getName(), context.taskId().toString(), metrics);
    }
    RecordBatchingStateRestoreCallback restore = this::restore;
    context.register(root, restore);
  }

  /** A null value removes the record. One that comes too late is dropped, and counted. */
  void put(byte[] changelogKey, byte[] value) {
    synchronized (state) {
      advanceTo(keys.time(changelogKey), false);
      byte[] stored = admit(changelogKey);
      if (stored != null) {
        state.put(stored, value);
      } else if (value != null && droppedRecords != null) {
        droppedRecords.record();
      }
    }
  }

  byte[] get(byte[] changelogKey, IsolationLevel isolation) {
    long time = keys.time(changelogKey);
    synchronized (state) {
      return time < oldestVisibleTime()
          ? null
          : state.get(TimedKey.stored(retention.segmentOf(time), changelogKey), isolation);
    }
  }

  long oldestVisibleTime() {
    synchronized (state) {
      return retention.oldestVisibleTime(streamTime);
    }
  }

  /**
   * The records with a key and a time between these, bounds included, by segment and then by key. A
   * null key leaves that side open. Each segment is read as it is when the scan reaches it.
   */
  SegmentScan scan(
      Bytes from, Bytes to, long earliest, long latest, boolean forward, IsolationLevel isolation) {
    long first = Math.max(earliest, 0);
    List<Long> segments = List.of();
    if (!ScanIterator.isBackwards(from, to) && first <= latest) {
      synchronized (state) {
        NavigableSet<Long> span =
            present.subSet(retention.segmentOf(first), true, retention.segmentOf(latest), true);
        segments = List.copyOf(forward ? span : span.descendingSet());
      }
    }
    // The tighter the time, the fewer records of other keys the range takes in.
    LongFunction<KeyRange> rangeIn =
        segment ->
            keys.range(segment, from, to, first, Math.min(latest, retention.lastTimeOf(segment)));
    return new SegmentScan(
            segments, segment -> state.scan(rangeIn.apply(segment), forward, isolation))
        .only(
            stored ->
                keys.time(stored) >= first
                    && keys.time(stored) <= latest
                    && keys.keyIsBetween(stored, from, to));
  }

  private void open() {
    synchronized (state) {
      state.open(context);
      streamTime = -1;
      present.clear();
      try (Cursor cursor = state.requireOpen().db().cursor()) {
        for (cursor.first();
            cursor.valid();
            cursor.seek(TimedKey.startOfSegment(present.last() + 1))) {
          present.add(TimedKey.segment(cursor.key()));
        }
      } catch (DeltaleafException e) {
        // Streams closes only the stores that have registered.
        state.close();
        throw state.failure("open", e);
      }
    }
  }

  private void restore(Collection<ConsumerRecord<byte[], byte[]>> records) {
    synchronized (state) {
      // Kafka's tests require that a restore works on a store that was closed.
      if (!state.isOpen()) {
        open();
      }
      advanceTo(
          records.stream().mapToLong(record -> keys.time(record.key())).max().orElse(-1), true);
      state.restore(records, this::admit);
    }
  }

  private void advanceTo(long time, boolean isRestoring) {
    streamTime = Math.max(streamTime, time);
    long oldest = retention.oldestSegment(streamTime);
    if (!present.isEmpty() && present.first() < oldest) {
      state.removeBelow(TimedKey.startOfSegment(oldest), isRestoring);
      present.headSet(oldest).clear();
    }
  }

  /** Gives the key to store a record under, or null if its segment has expired. */
  private byte[] admit(byte[] changelogKey) {
    long segment = retention.segmentOf(keys.time(changelogKey));
    if (segment < retention.oldestSegment(streamTime)) {
      return null;
    }
    present.add(segment);
    return TimedKey.stored(segment, changelogKey);
  }
}
