package deltaleaf.kafka;

import deltaleaf.DeltaleafException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.internals.WithRetentionPeriod;

/** A session store. */
class DeltaleafSessionStore extends SessionReader
    implements SessionStore<Bytes, byte[]>, LocalStore, WithRetentionPeriod {
  DeltaleafSessionStore(Segments segments) {
    super(segments, IsolationLevel.READ_UNCOMMITTED);
  }

  @Override
  public State state() {
    return segments.state();
  }

  @Override
  public long retentionPeriod() {
    return segments.retentionPeriod();
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    segments.init(context, root);
  }

  @Override
  public void put(Windowed<Bytes> session, byte[] value) {
    segments.put(
        TimedKey.ofSession(session.key(), session.window().start(), session.window().end()), value);
  }

  @Override
  public void remove(Windowed<Bytes> session) {
    put(session, null);
  }

  /**
   * Streams asks this to emit the sessions that have just closed, which may be past the retention
   * period by then. It expects them in the order of their ends, and a segment is in that of keys.
   */
  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(long earliestEnd, long latestEnd) {
    List<KeyValue<byte[], byte[]>> found = new ArrayList<>();
    try (Scan scan =
        segments.scan(null, null, earliestEnd, latestEnd, true, IsolationLevel.READ_UNCOMMITTED)) {
      for (var record = scan.next(); record != null; record = scan.next()) {
        found.add(record);
      }
    } catch (DeltaleafException e) {
      throw state().failure("scan", e);
    }
    found.sort(Comparator.comparingLong(record -> TimedKey.SESSION.time(record.key)));
    return iterator(Scan.of(found));
  }

  static final class WithHeaders extends DeltaleafSessionStore implements HeadersBytesStore {
    WithHeaders(Segments segments) {
      super(segments);
    }
  }
}
