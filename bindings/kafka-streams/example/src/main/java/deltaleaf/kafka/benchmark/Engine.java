package deltaleaf.kafka.benchmark;

import deltaleaf.kafka.DeltaleafConfig;
import deltaleaf.kafka.DeltaleafStores;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/** A kind of store, and its codec. */
record Engine(String family, String codec) {
  static Engine named(String name) {
    Matcher parts = Pattern.compile("(rocksdb|deltaleaf|heap$)(?:-(zstd|lz4))?").matcher(name);
    if (!parts.matches()) {
      throw new IllegalArgumentException("There is no engine " + name);
    }
    return new Engine(parts.group(1), Objects.requireNonNullElse(parts.group(2), "none"));
  }

  /** The memory that the stores use by the engine's own count. Sampling this finds the peak. */
  static long countedBytes(KafkaStreams streams, Properties settings) {
    if (settings.get(BoundedRocksDb.SHARED) instanceof BoundedRocksDb.Shared shared) {
      return shared.cache().getUsage();
    }
    return streams.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("memory-peak"))
        .mapToLong(metric -> (Long) metric.metricValue())
        .sum();
  }

  void configure(Properties settings, Plan plan, Workload workload) {
    switch (family) {
      case "deltaleaf" -> {
        settings.put("dsl.store.suppliers.class", DeltaleafStores.class);
        settings.put(DeltaleafConfig.MEMORY_BYTES, plan.memoryBytes());
        settings.put(DeltaleafConfig.COMPRESSION, codec);
        settings.put(DeltaleafConfig.DIRECT_IO, !plan.isOn("page-cache"));
      }
      case "rocksdb" -> {
        settings.put("rocksdb.config.setter", BoundedRocksDb.class);
        settings.put(BoundedRocksDb.SHARED, BoundedRocksDb.Shared.of(plan, workload, codec));
      }
      default ->
          settings.put(
              "dsl.store.suppliers.class",
              BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
    }
  }
}
