package deltaleaf.kafka;

import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.state.DslKeyValueParams;
import org.apache.kafka.streams.state.DslSessionParams;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.DslWindowParams;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;

/**
 * Makes deltaleaf state stores. Name this class in {@code dsl.store.suppliers.class} for all the
 * DSL's stores. The static methods take the place of those of {@code Stores} for single ones.
 */
public final class DeltaleafStores implements DslStoreSuppliers {
  public static KeyValueBytesStoreSupplier keyValueStore(String name, DslStoreFormat format) {
    return KeyValueSupplier.of(name, format);
  }

  @Override
  public KeyValueBytesStoreSupplier keyValueStore(DslKeyValueParams params) {
    return keyValueStore(params.name(), params.dslStoreFormat());
  }

  public static WindowBytesStoreSupplier windowStore(
      String name,
      Duration retention,
      Duration windowSize,
      boolean retainDuplicates,
      DslStoreFormat format) {
    return WindowSupplier.of(
        name, WindowTerms.of(retention, windowSize, retainDuplicates, false), format);
  }

  @Override
  public WindowBytesStoreSupplier windowStore(DslWindowParams params) {
    boolean emitsOnClose =
        params.emitStrategy().type() == EmitStrategy.StrategyType.ON_WINDOW_CLOSE;
    return WindowSupplier.of(
        params.name(),
        WindowTerms.of(
            params.retentionPeriod(), params.windowSize(), params.retainDuplicates(), emitsOnClose),
        Objects.requireNonNullElse(params.dslStoreFormat(), DslStoreFormat.TIMESTAMPED));
  }

  /** A session's end is its timestamp, so the formats PLAIN and TIMESTAMPED are the same here. */
  public static SessionBytesStoreSupplier sessionStore(
      String name, Duration retention, DslStoreFormat format) {
    return SessionSupplier.of(name, Retention.of(retention), format);
  }

  @Override
  public SessionBytesStoreSupplier sessionStore(DslSessionParams params) {
    return sessionStore(
        params.name(),
        params.retentionPeriod(),
        Objects.requireNonNullElse(params.storeFormat(), DslStoreFormat.PLAIN));
  }
}
