package deltaleaf.kafka;

import java.util.Objects;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.HeadersBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionBytesStoreSupplier;
import org.apache.kafka.streams.state.SessionStore;

/** Makes session stores. Streams learns the format of their values from marker interfaces. */
class SessionSupplier extends NamedSupplier implements SessionBytesStoreSupplier {
  private final Retention retention;

  private SessionSupplier(String name, Retention retention, DslStoreFormat format) {
    super(name, format, "deltaleaf-session");
    this.retention = retention;
  }

  static SessionSupplier of(String name, Retention retention, DslStoreFormat format) {
    return Objects.requireNonNull(format, "format") == DslStoreFormat.HEADERS
        ? new WithHeaders(name, retention)
        : new SessionSupplier(name, retention, DslStoreFormat.PLAIN);
  }

  @Override
  public SessionStore<Bytes, byte[]> get() {
    State state = newState("sessions in segments of " + segmentIntervalMs() + " ms");
    Segments segments = new Segments(state, retention, TimedKey.SESSION);
    return format == DslStoreFormat.HEADERS
        ? new DeltaleafSessionStore.WithHeaders(segments)
        : new DeltaleafSessionStore(segments);
  }

  @Override
  public long segmentIntervalMs() {
    return retention.segmentInterval();
  }

  @Override
  public long retentionPeriod() {
    return retention.period();
  }

  private static final class WithHeaders extends SessionSupplier
      implements HeadersBytesStoreSupplier {
    WithHeaders(String name, Retention retention) {
      super(name, retention, DslStoreFormat.HEADERS);
    }
  }
}
