package deltaleaf;

import deltaleaf.WriteBatch.Change.Type;
import java.nio.ByteBuffer;

/**
 * The writes that a store, a batch and a transaction share. On a store each is a commit, and is
 * durable on return.
 *
 * <p>Buffers must be direct. What remains in them is used, and their positions stay.
 */
public sealed interface StoreWriter permits Db, Transaction, WriteBatch {
  default void put(byte[] key, byte[] value) {
    put(Tree.DEFAULT, key, value);
  }

  default void put(Tree tree, byte[] key, byte[] value) {
    put(tree, key, value, Expiry.DEFAULT);
  }

  default void put(Tree tree, byte[] key, byte[] value, Expiry expiry) {
    Changes.make(self(), Type.PUT, tree, key, value, true, expiry);
  }

  default void put(Tree tree, ByteBuffer key, ByteBuffer value, Expiry expiry) {
    Changes.make(self(), Type.PUT, tree, key, value, true, expiry);
  }

  /** Has the tree's {@link MergeOperator} change the key's value, and reads nothing. */
  default void merge(byte[] key, byte[] operand) {
    merge(Tree.DEFAULT, key, operand);
  }

  default void merge(Tree tree, byte[] key, byte[] operand) {
    merge(tree, key, operand, Expiry.DEFAULT);
  }

  /** The expiry is for a record that the merge creates. One that exists keeps its own. */
  default void merge(Tree tree, byte[] key, byte[] operand, Expiry expiry) {
    Changes.make(self(), Type.MERGE, tree, key, operand, true, expiry);
  }

  default void merge(Tree tree, ByteBuffer key, ByteBuffer operand, Expiry expiry) {
    Changes.make(self(), Type.MERGE, tree, key, operand, true, expiry);
  }

  /** Removing a missing key succeeds. */
  default void remove(byte[] key) {
    remove(Tree.DEFAULT, key);
  }

  default void remove(Tree tree, byte[] key) {
    Changes.make(self(), Type.REMOVE, tree, key, null, true, Expiry.DEFAULT);
  }

  default void remove(Tree tree, ByteBuffer key) {
    Changes.make(self(), Type.REMOVE, tree, key, null, true, Expiry.DEFAULT);
  }

  /** One change, whatever the range holds. */
  default void removeRange(KeyRange range) {
    removeRange(Tree.DEFAULT, range);
  }

  default void removeRange(Tree tree, KeyRange range) {
    Changes.make(self(), Type.REMOVE_RANGE, tree, range.begin(), range.end(), true, Expiry.DEFAULT);
  }

  private NativeObject self() {
    return (NativeObject) this;
  }
}
