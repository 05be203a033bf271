package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.nio.ByteBuffer;
import java.util.Objects;

/** The reads that a store, a snapshot and a transaction share. */
public sealed interface StoreReader permits CommittedReader, Transaction {
  /** Null if the key is missing. */
  default byte[] get(byte[] key) {
    return get(Tree.DEFAULT, key);
  }

  default byte[] get(Tree tree, byte[] key) {
    Objects.requireNonNull(key, "key");
    return self().call(Access.READ, reader -> Native.get(reader, tree.id(), key));
  }

  /**
   * Reads with direct buffers. It copies as much of the value as fits, and moves the position of
   * {@code into} past that. The key is what remains in its buffer, whose position stays.
   *
   * @return the size of the whole value, or -1 if the key is missing
   */
  default int get(Tree tree, ByteBuffer key, ByteBuffer into) {
    Objects.requireNonNull(key, "key");
    Arguments.requireWritable(into);
    long reader = self().enter(Access.READ);
    try {
      return Arguments.advance(
          into,
          Native.getDirect(
              reader,
              tree.id(),
              key,
              key.position(),
              key.remaining(),
              into,
              into.position(),
              into.remaining()));
    } finally {
      self().exit();
    }
  }

  /** A cursor over the default tree. */
  default Cursor cursor() {
    return cursor(Tree.DEFAULT, KeyRange.ALL);
  }

  default Cursor cursor(KeyRange range) {
    return cursor(Tree.DEFAULT, range);
  }

  default Cursor cursor(Tree tree, KeyRange range) {
    return self()
        .call(
            Access.READ,
            reader ->
                new Cursor(
                    Native.newCursor(reader, tree.id(), range.begin(), range.end()), self()));
  }

  private NativeObject self() {
    return (NativeObject) this;
  }
}
