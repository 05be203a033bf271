package deltaleaf.kafka;

import deltaleaf.KeyRange;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;

/** The reads of a key-value store, at one level of isolation. */
class KeyValueReader implements ReadOnlyKeyValueStore<Bytes, byte[]> {
  final State state;
  private final IsolationLevel isolation;

  KeyValueReader(State state, IsolationLevel isolation) {
    this.state = state;
    this.isolation = Objects.requireNonNull(isolation, "isolation");
  }

  @Override
  public ReadOnlyKeyValueStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    return new KeyValueReader(state, level);
  }

  @Override
  public byte[] get(Bytes key) {
    return state.get(Objects.requireNonNull(key, "key").get(), isolation);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> range(Bytes from, Bytes to) {
    return between(from, to, true);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> reverseRange(Bytes from, Bytes to) {
    return between(from, to, false);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> all() {
    return range(null, null);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> reverseAll() {
    return reverseRange(null, null);
  }

  @Override
  public <S extends Serializer<P>, P> KeyValueIterator<Bytes, byte[]> prefixScan(
      P prefix, S serializer) {
    byte[] bytes = serializer.serialize(null, Objects.requireNonNull(prefix, "prefix"));
    return iterator(state.scan(KeyRange.prefix(bytes), true, isolation));
  }

  @Override
  public long approximateNumEntries() {
    return state.estimateKeys();
  }

  private KeyValueIterator<Bytes, byte[]> between(Bytes from, Bytes to, boolean forward) {
    if (ScanIterator.isBackwards(from, to)) {
      return iterator(Scan.of(List.of()));
    }
    // Streams includes the upper bound, and the next key after it has one more byte, a zero.
    byte[] end = to == null ? null : Arrays.copyOf(to.get(), to.get().length + 1);
    return iterator(
        state.scan(KeyRange.of(from == null ? null : from.get(), end), forward, isolation));
  }

  private KeyValueIterator<Bytes, byte[]> iterator(Scan scan) {
    return new ScanIterator<>(state, scan, Bytes::wrap);
  }
}
