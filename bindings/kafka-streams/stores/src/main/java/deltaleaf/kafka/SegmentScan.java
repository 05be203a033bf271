package deltaleaf.kafka;

import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.apache.kafka.streams.KeyValue;

/** Scans some segments one after the other, and leaves out the records that were not asked for. */
final class SegmentScan implements Scan {
  private final Iterator<Long> segments;
  private final LongFunction<Scan> opener;
  private Predicate<byte[]> isWanted = stored -> true;
  private Scan current;

  SegmentScan(List<Long> segments, LongFunction<Scan> opener) {
    this.segments = segments.iterator();
    this.opener = opener;
  }

  /** Adds a condition on the stored key. */
  SegmentScan only(Predicate<byte[]> condition) {
    isWanted = isWanted.and(condition);
    return this;
  }

  @Override
  public KeyValue<byte[], byte[]> next() {
    while (current != null || segments.hasNext()) {
      if (current == null) {
        current = opener.apply(segments.next());
      }
      KeyValue<byte[], byte[]> record = current.next();
      if (record == null) {
        close();
      } else if (isWanted.test(record.key)) {
        return record;
      }
    }
    return null;
  }

  @Override
  public void close() {
    if (current != null) {
      current.close();
      current = null;
    }
  }
}
