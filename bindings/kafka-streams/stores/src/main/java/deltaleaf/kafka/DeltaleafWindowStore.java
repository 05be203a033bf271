package deltaleaf.kafka;

import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.TimestampedBytesStore;
import org.apache.kafka.streams.state.WindowStore;
import org.apache.kafka.streams.state.WindowStoreIterator;
import org.apache.kafka.streams.state.internals.WithRetentionPeriod;

/** A window store. */
class DeltaleafWindowStore extends WindowReader
    implements WindowStore<Bytes, byte[]>, LocalStore, WithRetentionPeriod {
  // The layer that writes the changelog numbers duplicates with a counter of its own. This one
  // counts the same puts, so that a record that is restored over itself is not added again.
  private int duplicate;

  DeltaleafWindowStore(Segments segments, WindowTerms terms) {
    super(segments, terms, IsolationLevel.READ_UNCOMMITTED);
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
  public void put(Bytes key, byte[] value, long start) {
    if (terms.retainsDuplicates()) {
      duplicate = duplicate == Integer.MAX_VALUE ? 0 : duplicate + 1;
      if (value == null) {
        return;
      }
    }
    segments.put(TimedKey.ofWindow(key, start, duplicate), value);
  }

  @Override
  public WindowStoreIterator<byte[]> fetch(Bytes key, long earliest, long latest) {
    return ofKey(key, earliest, latest, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(
      Bytes from, Bytes to, long earliest, long latest) {
    return ofKeys(from, to, earliest, latest, true);
  }

  @Override
  public WindowStoreIterator<byte[]> backwardFetch(Bytes key, long earliest, long latest) {
    return ofKey(key, earliest, latest, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(
      Bytes from, Bytes to, long earliest, long latest) {
    return ofKeys(from, to, earliest, latest, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetchAll(long earliest, long latest) {
    return ofKeys(null, null, earliest, latest, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetchAll(long earliest, long latest) {
    return ofKeys(null, null, earliest, latest, false);
  }

  static final class Timestamped extends DeltaleafWindowStore implements TimestampedBytesStore {
    Timestamped(Segments segments, WindowTerms terms) {
      super(segments, terms);
    }
  }

  static final class WithHeaders extends DeltaleafWindowStore
      implements TimestampedBytesStore, HeadersBytesStore {
    WithHeaders(Segments segments, WindowTerms terms) {
      super(segments, terms);
    }
  }
}
