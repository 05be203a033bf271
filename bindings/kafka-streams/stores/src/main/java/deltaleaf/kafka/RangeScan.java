package deltaleaf.kafka;

import deltaleaf.Cursor;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.streams.KeyValue;

/** One moment of a range of a store's file, with the staged changes of that moment on top. */
final class RangeScan implements Scan {
  private final Cursor cursor;
  private final List<KeyValue<byte[], byte[]>> staged;
  private final boolean forward;
  private int stagedUsed;
  private boolean started;
  // The key at the cursor, or null at its end. It holds only while the cursor need not move.
  private byte[] storedKey;
  private boolean mustMove = true;

  RangeScan(Cursor cursor, List<KeyValue<byte[], byte[]>> staged, boolean forward) {
    this.cursor = cursor;
    this.staged = staged;
    this.forward = forward;
  }

  @Override
  public KeyValue<byte[], byte[]> next() {
    for (moveIfDue(); stagedUsed < staged.size(); moveIfDue()) {
      KeyValue<byte[], byte[]> change = staged.get(stagedUsed);
      int order = storedKey == null ? -1 : compare(change.key, storedKey);
      if (order > 0) {
        break;
      }
      stagedUsed++;
      mustMove = order == 0;
      if (change.value != null) {
        return KeyValue.pair(change.key.clone(), change.value.clone());
      }
    }
    if (storedKey == null) {
      return null;
    }
    mustMove = true;
    return KeyValue.pair(storedKey, cursor.value());
  }

  @Override
  public void close() {
    cursor.close();
  }

  private void moveIfDue() {
    if (mustMove) {
      storedKey = move() ? cursor.key() : null;
      started = true;
      mustMove = false;
    }
  }

  private boolean move() {
    if (started) {
      return forward ? cursor.next() : cursor.prev();
    }
    return forward ? cursor.first() : cursor.last();
  }

  private int compare(byte[] a, byte[] b) {
    return forward ? Arrays.compareUnsigned(a, b) : Arrays.compareUnsigned(b, a);
  }
}
