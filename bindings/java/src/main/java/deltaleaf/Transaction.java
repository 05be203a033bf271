package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A serializable, optimistic transaction. It reads one moment of the store with its own writes on
 * top, and takes no lock. Closing it without a commit rolls it back.
 */
public final class Transaction extends NativeObject implements StoreReader, StoreWriter {
  Transaction(long address, Db store) {
    super(address, store, new ReentrantLock());
  }

  /**
   * Ends the transaction. It throws {@link DeltaleafException.Conflict}, and changes nothing, if a
   * commit since its beginning has changed something that it read.
   */
  public void commit() {
    commit(WriteOptions.SYNC);
  }

  public void commit(WriteOptions options) {
    Expiry expiry = options.expiry();
    run(
        Access.WRITE,
        transaction ->
            Native.commit(
                transaction, options.sync(), expiry.ttlMillis(), expiry.expiresAtMillis()));
  }

  public void rollback() {
    run(Access.READ, Native::rollback);
  }

  /** Savepoints nest. */
  public void setSavepoint() {
    run(Access.READ, Native::setSavepoint);
  }

  /** Undoes the writes since the latest savepoint, and ends it. */
  public void rollbackToSavepoint() {
    run(Access.READ, Native::rollbackToSavepoint);
  }

  /** Keeps the writes since the latest savepoint, and ends it. */
  public void releaseSavepoint() {
    run(Access.READ, Native::releaseSavepoint);
  }
}
