package deltaleaf.kafka;

import deltaleaf.Db;
import deltaleaf.DeltaleafException;
import deltaleaf.SharedRuntime;
import deltaleaf.Stats;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.metrics.StreamsMetricsImpl;

/** A set of deltaleaf's figures among the metrics of Streams. */
final class Gauges {
  // It is null under a mock context, which has nowhere to put them.
  private final StreamsMetricsImpl metrics;
  private final List<MetricName> names = new ArrayList<>();

  private Gauges(StateStoreContext context) {
    metrics = context.metrics() instanceof StreamsMetricsImpl real ? real : null;
  }

  static Gauges ofStore(StateStoreContext context, String scope, String store, Db db) {
    Gauges gauges = new Gauges(context);
    if (gauges.metrics != null) {
      Map<String, String> tags =
          gauges.metrics.storeLevelTagMap(context.taskId().toString(), scope, store);
      gauges.new Group<>("stream-state-metrics", tags, db::stats)
          .add(
              "memory-used",
              "The bytes of native memory that it uses.",
              stats -> stats.memory().used())
          .add("file-size", "The bytes of the store's file.", stats -> stats.space().total())
          .add("live-size", "The bytes of the file that hold data.", stats -> stats.space().live())
          .add(
              "bytes-written-total",
              "Bytes written to the device.",
              stats -> stats.written().total())
          .add("bytes-read-total", "Bytes read from the device.", Stats::deviceBytesRead)
          .add("cache-hits-total", "Leaves that reads found in memory.", Stats::cacheHits)
          .add("cache-misses-total", "Leaves that reads did not find there.", Stats::cacheMisses)
          .add("write-stalls-total", "Times that a write waited for memory.", Stats::writeStalls)
          .add("checkpoints-total", "Times that the store was made durable.", Stats::checkpoints);
    }
    return gauges;
  }

  static Gauges ofInstance(StateStoreContext context, SharedRuntime runtime) {
    Gauges gauges = new Gauges(context);
    if (gauges.metrics != null) {
      gauges.new Group<>("deltaleaf-metrics", gauges.metrics.clientLevelTagMap(), runtime::stats)
          .add(
              "memory-budget",
              "The bytes that all stores may use.",
              usage -> usage.memory().budget())
          .add("memory-used", "The bytes that they use now.", usage -> usage.memory().used())
          .add("memory-peak", "The most that they have used.", usage -> usage.memory().peak())
          .add("open-stores", "The stores that share the memory.", SharedRuntime.Usage::stores)
          .add(
              "threads",
              "The threads that have been started for them.",
              SharedRuntime.Usage::threads);
    }
    return gauges;
  }

  void remove() {
    names.forEach(name -> metrics.metricsRegistry().removeMetric(name));
  }

  /** Gauges that have the same tags and the same source. */
  private final class Group<T> {
    private final String group;
    private final Map<String, String> tags;
    private final Supplier<T> source;

    Group(String group, Map<String, String> tags, Supplier<T> source) {
      this.group = group;
      this.tags = tags;
      this.source = source;
    }

    Group<T> add(String name, String description, ToLongFunction<T> figure) {
      Gauge<Long> gauge =
          (config, now) -> {
            try {
              return figure.applyAsLong(source.get());
            } catch (DeltaleafException.Closed e) {
              // A reporter may still read a gauge that has just been removed.
              return 0L;
            }
          };
      Metrics registry = metrics.metricsRegistry();
      MetricName fullName = registry.metricName(name, group, description, tags);
      registry.addMetricIfAbsent(fullName, null, gauge);
      names.add(fullName);
      return this;
    }
  }
}
