package org.apache.kafka.streams.state.internals;

import deltaleaf.kafka.DeltaleafStores;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Kafka's own tests of a key-value store. They can be extended only from their package. */
class DeltaleafKeyValueStoreTest extends AbstractKeyValueStoreTest {
  @Override
  @SuppressWarnings("unchecked")
  protected <K, V> KeyValueStore<K, V> createKeyValueStore(StateStoreContext context) {
    KeyValueStore<K, V> created =
        Stores.keyValueStoreBuilder(
                DeltaleafStores.keyValueStore("my-store", DslStoreFormat.PLAIN),
                (Serde<K>) context.keySerde(),
                (Serde<V>) context.valueSerde())
            .build();
    created.init(context, created);
    return created;
  }
}
