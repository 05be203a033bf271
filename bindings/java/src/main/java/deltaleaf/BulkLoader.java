package deltaleaf;

import deltaleaf.CallbackScope.Access;
import deltaleaf.WriteBatch.Change.Type;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Puts any amount of data into a store, all or nothing, within the budget. Sorted keys are written
 * once. Closing it without a commit undoes it.
 *
 * <p>Other threads' writes wait until it ends, and its own thread's throw {@link
 * DeltaleafException.Locked}, unless it fills only trees that it creates.
 */
public final class BulkLoader extends NativeObject {
  BulkLoader(long address, Db store) {
    super(address, store, new ReentrantLock());
  }

  /** Opens the tree, or creates it as part of the load. */
  public Tree createTree(String name) {
    return call(
        Access.WRITE, loader -> new Tree(Native.createLoadedTree(loader, Arguments.name(name))));
  }

  public void put(byte[] key, byte[] value) {
    put(Tree.DEFAULT, key, value);
  }

  public void put(Tree tree, byte[] key, byte[] value) {
    put(tree, key, value, Expiry.DEFAULT);
  }

  public void put(Tree tree, byte[] key, byte[] value, Expiry expiry) {
    Changes.make(this, Type.PUT, tree, key, value, true, expiry);
  }

  /** The buffers must be direct, and their positions stay. */
  public void put(Tree tree, ByteBuffer key, ByteBuffer value, Expiry expiry) {
    Changes.make(this, Type.PUT, tree, key, value, true, expiry);
  }

  /** Makes the load visible and durable, and ends it. */
  public void commit() {
    run(Access.WRITE, Native::commitLoad);
  }

  @Override
  public void close() {
    CallbackScope.check(Access.WRITE);
    super.close();
  }
}
