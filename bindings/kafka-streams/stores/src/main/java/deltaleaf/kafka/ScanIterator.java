package deltaleaf.kafka;

import deltaleaf.DeltaleafException;
import java.util.NoSuchElementException;
import java.util.function.Function;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.WindowStoreIterator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a scan the form of Streams' iterators, and its stored keys the form of the store's. */
class ScanIterator<K> implements KeyValueIterator<K, byte[]> {
  private static final Logger LOG = LoggerFactory.getLogger(ScanIterator.class);

  private final State state;
  private final Scan scan;
  private final Function<byte[], K> keyOf;
  private KeyValue<K, byte[]> upcoming;
  private boolean exhausted;
  private volatile boolean closed;

  ScanIterator(State state, Scan scan, Function<byte[], K> keyOf) {
    this.state = state;
    this.scan = scan;
    this.keyOf = keyOf;
  }

  /** Tells whether a range's bounds are in the wrong order, and if so, logs it. */
  static boolean isBackwards(Bytes from, Bytes to) {
    if (from == null || to == null || from.compareTo(to) <= 0) {
      return false;
    }
    // Kafka's tests require these very words of every store.
    LOG.warn(
        "Returning empty iterator for fetch with invalid key range: from > to. This may be due to"
            + " range arguments set in the wrong order, or serdes that don't preserve ordering when"
            + " lexicographically comparing the serialized bytes. Note that the built-in numerical"
            + " serdes do not follow this for negative numbers");
    return true;
  }

  @Override
  public boolean hasNext() {
    if (closed) {
      throw new InvalidStateStoreException("An iterator of store " + state.name() + " is closed");
    }
    state.requireOpen();
    if (upcoming == null && !exhausted) {
      try {
        KeyValue<byte[], byte[]> record = scan.next();
        exhausted = record == null;
        upcoming = exhausted ? null : KeyValue.pair(keyOf.apply(record.key), record.value);
      } catch (DeltaleafException e) {
        throw state.failure("scan", e);
      }
    }
    return upcoming != null;
  }

  @Override
  public KeyValue<K, byte[]> next() {
    KeyValue<K, byte[]> record = peek();
    upcoming = null;
    return record;
  }

  @Override
  public K peekNextKey() {
    return peek().key;
  }

  @Override
  public void close() {
    closed = true;
    scan.close();
  }

  private KeyValue<K, byte[]> peek() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return upcoming;
  }

  /** Kafka's tests require that those of windows and sessions just end when their store closes. */
  static class Timed<K> extends ScanIterator<K> {
    Timed(State state, Scan scan, Function<byte[], K> keyOf) {
      super(state, scan, keyOf);
    }

    @Override
    public boolean hasNext() {
      try {
        return super.hasNext();
      } catch (InvalidStateStoreException closed) {
        return false;
      }
    }
  }

  /** The windows of one key, by their starts. */
  static final class OfOneKey extends Timed<Long> implements WindowStoreIterator<byte[]> {
    OfOneKey(State state, Scan scan) {
      super(state, scan, TimedKey.WINDOW::time);
    }
  }
}
