package deltaleaf.kafka;

import java.util.Locale;
import java.util.Objects;
import org.apache.kafka.streams.DslStoreFormat;

/** What the suppliers of the three kinds of store share. */
abstract class NamedSupplier {
  final DslStoreFormat format;
  private final String name;
  private final String metricsScope;

  NamedSupplier(String name, DslStoreFormat format, String metricsScope) {
    if (Objects.requireNonNull(name, "name").contains("/") || name.contains("\0")) {
      throw new IllegalArgumentException("A store's name must suit a file, but is " + name);
    }
    this.name = name;
    this.format = Objects.requireNonNull(format, "format");
    this.metricsScope = metricsScope;
  }

  public final String name() {
    return name;
  }

  public final String metricsScope() {
    return metricsScope;
  }

  /** The layout says in words all that decides how the store's keys and values are encoded. */
  final State newState(String layout) {
    return new State(name, metricsScope, format.name().toLowerCase(Locale.ROOT) + " " + layout);
  }
}
