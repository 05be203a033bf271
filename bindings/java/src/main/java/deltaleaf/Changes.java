package deltaleaf;

import deltaleaf.CallbackScope.Access;
import deltaleaf.WriteBatch.Change.Type;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Hands one change to a store, a batch, a transaction or a bulk load. */
final class Changes {
  private Changes() {}

  /** For a range, the key is its beginning and the value its end. */
  static void make(
      NativeObject writer,
      Type type,
      Tree tree,
      byte[] key,
      byte[] value,
      boolean sync,
      Expiry expiry) {
    requireParts(type, key, value);
    long address = writer.enter(Access.WRITE);
    try {
      Native.change(
          address,
          type.ordinal(),
          tree.id(),
          key,
          value,
          sync,
          expiry.ttlMillis(),
          expiry.expiresAtMillis());
    } finally {
      writer.exit();
    }
  }

  static void make(
      NativeObject writer,
      Type type,
      Tree tree,
      ByteBuffer key,
      ByteBuffer value,
      boolean sync,
      Expiry expiry) {
    requireParts(type, key, value);
    long address = writer.enter(Access.WRITE);
    try {
      Native.changeDirect(
          address,
          type.ordinal(),
          tree.id(),
          key,
          key.position(),
          key.remaining(),
          value,
          value == null ? 0 : value.position(),
          value == null ? 0 : value.remaining(),
          sync,
          expiry.ttlMillis(),
          expiry.expiresAtMillis());
    } finally {
      writer.exit();
    }
  }

  private static void requireParts(Type type, Object key, Object value) {
    Objects.requireNonNull(key, "key");
    if (type == Type.PUT || type == Type.MERGE) {
      Objects.requireNonNull(value, "value");
    }
  }
}
