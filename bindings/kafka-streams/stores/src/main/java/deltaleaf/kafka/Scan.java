package deltaleaf.kafka;

import java.util.Iterator;
import java.util.List;
import org.apache.kafka.streams.KeyValue;

/** Records in order, one at a time. */
interface Scan extends AutoCloseable {
  /** Null after the last record. */
  KeyValue<byte[], byte[]> next();

  @Override
  void close();

  static Scan of(List<KeyValue<byte[], byte[]>> records) {
    Iterator<KeyValue<byte[], byte[]>> rest = records.iterator();
    return new Scan() {
      @Override
      public KeyValue<byte[], byte[]> next() {
        return rest.hasNext() ? rest.next() : null;
      }

      @Override
      public void close() {}
    };
  }
}
