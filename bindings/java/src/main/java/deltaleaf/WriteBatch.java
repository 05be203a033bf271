package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Changes that {@link Db#write} applies in order, all or nothing. It holds copies of them in native
 * memory, outside any budget. One that passes its limit makes the write fail.
 */
public final class WriteBatch extends NativeObject implements StoreWriter {
  /**
   * One change of a batch.
   *
   * @param key for a range, where it begins
   * @param value or the operand; null for a removal
   * @param end where a range ends, or null
   */
  public record Change(Type type, Tree tree, byte[] key, byte[] value, byte[] end, Expiry expiry) {
    /** The kinds of change. */
    public enum Type {
      PUT,
      REMOVE,
      MERGE,
      REMOVE_RANGE
    }
  }

  public WriteBatch() {
    super(Native.newBatch(), null, new ReentrantLock());
  }

  /** Adds the changes of another batch, or of this one, after its own. */
  public void append(WriteBatch other) {
    run(Access.READ, batch -> other.run(Access.READ, source -> Native.append(batch, source)));
  }

  /** A copy of the changes, in order. */
  public List<Change> changes() {
    return ReportReader.readList(Change.class, call(Access.READ, Native::changes));
  }

  /** The number of changes. */
  public long size() {
    return call(Access.READ, Native::size);
  }

  public boolean isEmpty() {
    return size() == 0;
  }

  public void clear() {
    run(Access.READ, Native::clear);
  }
}
