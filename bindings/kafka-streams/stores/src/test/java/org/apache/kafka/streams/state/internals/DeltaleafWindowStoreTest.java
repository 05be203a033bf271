package org.apache.kafka.streams.state.internals;

import deltaleaf.kafka.DeltaleafStores;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/** Kafka's own tests of a window store. They can be extended only from their package. */
class DeltaleafWindowStoreTest extends AbstractWindowBytesStoreTest {
  private int built;

  // Some tests open a second store in the folder of the first, so each needs a name of its own.
  @Override
  <K, V> WindowStore<K, V> buildWindowStore(
      long retention, long windowSize, boolean retainDuplicates, Serde<K> keys, Serde<V> values) {
    return Stores.windowStoreBuilder(
            DeltaleafStores.windowStore(
                "windows-" + built++,
                Duration.ofMillis(retention),
                Duration.ofMillis(windowSize),
                retainDuplicates,
                DslStoreFormat.PLAIN),
            keys,
            values)
        .build();
  }
}
