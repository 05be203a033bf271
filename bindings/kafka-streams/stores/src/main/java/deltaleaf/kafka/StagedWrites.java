package deltaleaf.kafka;

import deltaleaf.DeltaleafException;
import deltaleaf.KeyRange;
import deltaleaf.Options;
import deltaleaf.WriteBatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.streams.KeyValue;

/** The writes of a transactional store since its last commit. They wait on the Java heap. */
final class StagedWrites {
  // About what a TreeMap's entry and two arrays take beside their contents.
  private static final int ENTRY_OVERHEAD = 80;

  // A null value is a removal.
  private final NavigableMap<byte[], byte[]> changes = new TreeMap<>(Arrays::compareUnsigned);
  private byte[] removedBelow;
  // Metrics read it without the store's lock.
  private volatile long bytes;

  void put(byte[] key, byte[] value) {
    // The library would refuse it only at the commit, when it is in the changelog for good.
    if (key.length > Options.MAX_LONG_KEY_SIZE) {
      throw new DeltaleafException.TooLarge(
          "the key has " + key.length + " bytes, and the most is " + Options.MAX_LONG_KEY_SIZE);
    }
    int before = changes.size();
    // Serializers of byte arrays pass on the caller's own, which it may go on to change.
    byte[] replaced = changes.put(key.clone(), copy(value));
    bytes +=
        sizeOf(value) + (changes.size() > before ? key.length + ENTRY_OVERHEAD : -sizeOf(replaced));
  }

  /** Has the commit remove all keys below this one. Until then, reads still find them. */
  void removeBelow(byte[] end) {
    removedBelow = end;
  }

  /** The staged value, or else what {@code committed} gives. */
  byte[] get(byte[] key, Function<byte[], byte[]> committed) {
    Map.Entry<byte[], byte[]> staged = changes.ceilingEntry(key);
    return staged != null && Arrays.equals(staged.getKey(), key)
        ? copy(staged.getValue())
        : committed.apply(key);
  }

  /** The changes in a range as they are now, in the order of a scan. */
  List<KeyValue<byte[], byte[]>> within(KeyRange range, boolean forward) {
    NavigableMap<byte[], byte[]> part = changes.tailMap(range.begin(), true);
    if (range.end() != null) {
      part = part.headMap(range.end(), false);
    }
    List<KeyValue<byte[], byte[]>> found = new ArrayList<>();
    (forward ? part : part.descendingMap())
        .forEach((key, value) -> found.add(KeyValue.pair(key, value)));
    return found;
  }

  void addTo(WriteBatch batch) {
    changes.forEach((key, value) -> State.add(batch, key, value));
    if (removedBelow != null) {
      batch.removeRange(KeyRange.of(null, removedBelow));
    }
  }

  void clear() {
    changes.clear();
    removedBelow = null;
    bytes = 0;
  }

  long bytes() {
    return bytes;
  }

  static byte[] copy(byte[] bytes) {
    return bytes == null ? null : bytes.clone();
  }

  private static int sizeOf(byte[] value) {
    return value == null ? 0 : value.length;
  }
}
