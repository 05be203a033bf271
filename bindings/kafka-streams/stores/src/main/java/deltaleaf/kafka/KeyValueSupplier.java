package deltaleaf.kafka;

import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.HeadersBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;

/** Makes key-value stores. Streams learns the format of their values from marker interfaces. */
class KeyValueSupplier extends NamedSupplier implements KeyValueBytesStoreSupplier {
  private KeyValueSupplier(String name, DslStoreFormat format) {
    super(name, format, "deltaleaf");
  }

  static KeyValueSupplier of(String name, DslStoreFormat format) {
    return format == DslStoreFormat.HEADERS
        ? new WithHeaders(name)
        : new KeyValueSupplier(name, format);
  }

  @Override
  public KeyValueStore<Bytes, byte[]> get() {
    State state = newState("keys and values");
    return switch (format) {
      case PLAIN -> new DeltaleafKeyValueStore(state);
      case TIMESTAMPED -> new DeltaleafKeyValueStore.Timestamped(state);
      case HEADERS -> new DeltaleafKeyValueStore.WithHeaders(state);
    };
  }

  private static final class WithHeaders extends KeyValueSupplier
      implements HeadersBytesStoreSupplier {
    WithHeaders(String name) {
      super(name, DslStoreFormat.HEADERS);
    }
  }
}
