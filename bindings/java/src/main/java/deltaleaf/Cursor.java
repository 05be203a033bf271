package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongFunction;

/**
 * Walks one moment of one tree in key order. It starts at no record, and each move tells whether it
 * is now at one. It holds device space until it is closed.
 */
public final class Cursor extends NativeObject {
  // A transaction that nothing refers to is rolled back, which would end its cursors.
  private final NativeObject source;
  // Guarded by turn().
  private boolean valid;

  Cursor(long address, NativeObject source) {
    // A transaction's cursors share its native state, and so must take turns with it.
    super(address, source.store(), source.turn() != null ? source.turn() : new ReentrantLock());
    this.source = source;
  }

  public boolean first() {
    return move(Native.FIRST, null);
  }

  public boolean last() {
    return move(Native.LAST, null);
  }

  /** It does nothing unless the cursor is at a record. */
  public boolean next() {
    return move(Native.NEXT, null);
  }

  /** It does nothing unless the cursor is at a record. */
  public boolean prev() {
    return move(Native.PREV, null);
  }

  /** Moves to the first key at or after this one. */
  public boolean seek(byte[] key) {
    return move(Native.SEEK, Objects.requireNonNull(key, "key"));
  }

  /** Moves to the last key at or before this one. */
  public boolean seekForPrev(byte[] key) {
    return move(Native.SEEK_FOR_PREV, Objects.requireNonNull(key, "key"));
  }

  /** Whether the cursor is at a record. If not, reading one throws NoSuchElementException. */
  public boolean valid() {
    return call(Access.READ, cursor -> valid);
  }

  public byte[] key() {
    return read(cursor -> Native.current(cursor, false));
  }

  /** Copies as much as fits into a direct buffer, moves its position, and gives the whole size. */
  public int key(ByteBuffer into) {
    return copy(false, into);
  }

  public byte[] value() {
    return read(cursor -> Native.current(cursor, true));
  }

  /** As {@link #key(ByteBuffer)}. */
  public int value(ByteBuffer into) {
    return copy(true, into);
  }

  /** Null for a record that does not expire. */
  public Instant expiresAt() {
    long millis = read(Native::expiresAt);
    return millis == Native.NO_TIME ? null : Instant.ofEpochMilli(millis);
  }

  private boolean move(int move, byte[] key) {
    long cursor = enter(Access.READ);
    try {
      // A move that throws leaves the cursor at no record.
      valid = false;
      valid = Native.move(cursor, move, key);
      return valid;
    } finally {
      exit();
      Reference.reachabilityFence(source);
    }
  }

  private int copy(boolean isValue, ByteBuffer into) {
    Arguments.requireWritable(into);
    return Arguments.advance(
        into,
        read(
            cursor ->
                Native.currentDirect(cursor, isValue, into, into.position(), into.remaining())));
  }

  private <T> T read(LongFunction<T> part) {
    long cursor = enter(Access.READ);
    try {
      if (!valid) {
        throw new NoSuchElementException("the cursor is at no record");
      }
      return part.apply(cursor);
    } finally {
      exit();
    }
  }
}
