package org.apache.kafka.streams.state.internals;

import deltaleaf.kafka.DeltaleafStores;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.Stores;

/** Kafka's own tests of a session store. They can be extended only from their package. */
class DeltaleafSessionStoreTest extends AbstractSessionBytesStoreTest {
  private int built;

  // Some tests open a second store in the folder of the first, so each needs a name of its own.
  @Override
  <K, V> SessionStore<K, V> buildSessionStore(long retention, Serde<K> keys, Serde<V> values) {
    return Stores.sessionStoreBuilder(
            DeltaleafStores.sessionStore(
                "sessions-" + built++, Duration.ofMillis(retention), DslStoreFormat.PLAIN),
            keys,
            values)
        .build();
  }

  // This only picks what the tests expect: a persistent store that can find sessions by their ends.
  @Override
  StoreType storeType() {
    return StoreType.RocksDBTimeOrderedSessionStoreWithIndex;
  }
}
