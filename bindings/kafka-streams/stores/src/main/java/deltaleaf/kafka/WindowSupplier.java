package deltaleaf.kafka;

import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.state.HeadersBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;
import org.apache.kafka.streams.state.WindowStore;

/** Makes window stores. Streams learns the format of their values from marker interfaces. */
class WindowSupplier extends NamedSupplier implements WindowBytesStoreSupplier {
  private final WindowTerms terms;

  private WindowSupplier(String name, WindowTerms terms, DslStoreFormat format) {
    super(name, format, "deltaleaf-window");
    this.terms = terms;
  }

  static WindowSupplier of(String name, WindowTerms terms, DslStoreFormat format) {
    return format == DslStoreFormat.HEADERS
        ? new WithHeaders(name, terms)
        : new WindowSupplier(name, terms, format);
  }

  @Override
  public WindowStore<Bytes, byte[]> get() {
    State state = newState("windows in segments of " + segmentIntervalMs() + " ms");
    Segments segments = new Segments(state, terms.retention(), TimedKey.WINDOW);
    return switch (format) {
      case PLAIN -> new DeltaleafWindowStore(segments, terms);
      case TIMESTAMPED -> new DeltaleafWindowStore.Timestamped(segments, terms);
      case HEADERS -> new DeltaleafWindowStore.WithHeaders(segments, terms);
    };
  }

  @Override
  public long segmentIntervalMs() {
    return terms.retention().segmentInterval();
  }

  @Override
  public long windowSize() {
    return terms.size();
  }

  @Override
  public boolean retainDuplicates() {
    return terms.retainsDuplicates();
  }

  @Override
  public long retentionPeriod() {
    return terms.retention().period();
  }

  private static final class WithHeaders extends WindowSupplier
      implements HeadersBytesStoreSupplier {
    WithHeaders(String name, WindowTerms terms) {
      super(name, terms, DslStoreFormat.HEADERS);
    }
  }
}
