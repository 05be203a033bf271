package deltaleaf;

import java.util.Arrays;
import java.util.Objects;

/** A set of keys that lie next to each other. It does not copy its arrays. */
public final class KeyRange {
  public static final KeyRange ALL = new KeyRange(null, null);

  private final byte[] begin;
  private final byte[] end;

  private KeyRange(byte[] begin, byte[] end) {
    this.begin = begin == null ? new byte[0] : begin;
    this.end = end;
  }

  /** From {@code begin} up to, and without, {@code end}. Null leaves that side open. */
  public static KeyRange of(byte[] begin, byte[] end) {
    return new KeyRange(begin, end);
  }

  /** The keys that start with these bytes. */
  public static KeyRange prefix(byte[] prefix) {
    int size = Objects.requireNonNull(prefix, "prefix").length;
    while (size > 0 && prefix[size - 1] == (byte) 0xff) {
      size--;
    }
    if (size == 0) {
      return new KeyRange(prefix, null);
    }
    byte[] end = Arrays.copyOf(prefix, size);
    end[size - 1]++;
    return new KeyRange(prefix, end);
  }

  public byte[] begin() {
    return begin;
  }

  /** Null if the range runs to the last key. */
  public byte[] end() {
    return end;
  }
}
