package deltaleaf.kafka;

import deltaleaf.KeyRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.errors.ProcessorStateException;

/**
 * The keys of windows and sessions. A stored key is the number of a segment, and then the key of
 * the changelog, which ends in a suffix that starts with a time. All numbers are big-endian.
 *
 * <p>Streams' cache merges its entries with a store's in just this order.
 */
enum TimedKey {
  /** The suffix is the window's start, and 4 bytes that tell duplicates apart. */
  WINDOW(Long.BYTES + Integer.BYTES),
  /** The suffix is the session's end, and then its start. */
  SESSION(2 * Long.BYTES);

  private static final int SEGMENT_SIZE = Long.BYTES;

  private final int suffixSize;

  TimedKey(int suffixSize) {
    this.suffixSize = suffixSize;
  }

  static byte[] ofWindow(Bytes key, long start, int duplicate) {
    return WINDOW.withRoomForSuffix(key).putLong(start).putInt(duplicate).array();
  }

  static byte[] ofSession(Bytes key, long start, long end) {
    return SESSION.withRoomForSuffix(key).putLong(end).putLong(start).array();
  }

  static byte[] stored(long segment, byte[] changelogKey) {
    return ByteBuffer.allocate(SEGMENT_SIZE + changelogKey.length)
        .putLong(segment)
        .put(changelogKey)
        .array();
  }

  static byte[] startOfSegment(long segment) {
    return stored(segment, new byte[0]);
  }

  static long segment(byte[] stored) {
    return ByteBuffer.wrap(stored).getLong();
  }

  static long sessionStart(byte[] stored) {
    return ByteBuffer.wrap(stored).getLong(stored.length - Long.BYTES);
  }

  /** The time that decides the segment, of a stored key or of one from the changelog. */
  long time(byte[] key) {
    if (key.length < suffixSize) {
      throw new ProcessorStateException(
          "A changelog key of "
              + key.length
              + " bytes is too short for a "
              + name().toLowerCase(Locale.ROOT));
    }
    return ByteBuffer.wrap(key).getLong(key.length - suffixSize);
  }

  Bytes key(byte[] stored) {
    return Bytes.wrap(Arrays.copyOfRange(stored, SEGMENT_SIZE, stored.length - suffixSize));
  }

  /** Null leaves that side open. */
  boolean keyIsBetween(byte[] stored, Bytes from, Bytes to) {
    return (from == null || compareKey(stored, from) >= 0)
        && (to == null || compareKey(stored, to) <= 0);
  }

  /**
   * A range that has all of a segment's records with a key and a time between these. It may have
   * others too, since a short key's suffix is compared with the bytes of a longer key.
   */
  KeyRange range(long segment, Bytes from, Bytes to, long earliest, long latest) {
    boolean isOneKey = from != null && from.equals(to);
    byte[] begin = from == null ? new byte[0] : from.get();
    if (isOneKey) {
      begin = withRoomForSuffix(from).putLong(earliest).array();
    }
    if (to == null) {
      return KeyRange.of(stored(segment, begin), startOfSegment(segment + 1));
    }
    byte[] last = withRoomForSuffix(to).put(highestSuffix(latest)).array();
    if (!isOneKey) {
      last = highestAmongPrefixes(last, highestSuffix(latest));
    }
    return KeyRange.of(
        stored(segment, begin), stored(segment, Arrays.copyOf(last, last.length + 1)));
  }

  // A key's prefixes sort below it, but with a suffix they may sort above it and its own.
  private byte[] highestAmongPrefixes(byte[] highest, byte[] suffix) {
    int end = highest.length;
    for (int size = highest.length - suffixSize - 1; size >= 0; size--) {
      if (Arrays.compareUnsigned(suffix, 0, suffixSize, highest, size, end) > 0) {
        System.arraycopy(suffix, 0, highest, size, suffixSize);
        end = size + suffixSize;
      }
    }
    return Arrays.copyOf(highest, end);
  }

  private byte[] highestSuffix(long time) {
    byte[] suffix = new byte[suffixSize];
    Arrays.fill(suffix, (byte) 0xff);
    return ByteBuffer.wrap(suffix).putLong(time).array();
  }

  private ByteBuffer withRoomForSuffix(Bytes key) {
    byte[] bytes = Objects.requireNonNull(key, "key").get();
    return ByteBuffer.allocate(bytes.length + suffixSize).put(bytes);
  }

  private int compareKey(byte[] stored, Bytes key) {
    return Arrays.compareUnsigned(
        stored, SEGMENT_SIZE, stored.length - suffixSize, key.get(), 0, key.get().length);
  }
}
