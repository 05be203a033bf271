package deltaleaf.kafka;

import deltaleaf.Compression;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.common.config.ConfigDef.ValidString;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.StreamsConfig.InternalConfig;

/** The settings of deltaleaf's stores. They go among those of Kafka Streams. */
public final class DeltaleafConfig {
  /** The native memory of all the stores of one instance together. */
  public static final String MEMORY_BYTES = "deltaleaf.memory.bytes";

  /** The most threads that write to the device, for all the stores of one instance. */
  public static final String THREADS = "deltaleaf.threads";

  /** The layout of new stores: zstd, lz4, or none for a drive that compresses. */
  public static final String COMPRESSION = "deltaleaf.compression";

  /** Off, the operating system also caches the stores' files, outside their memory. */
  public static final String DIRECT_IO = "deltaleaf.direct.io";

  /** A commit makes its store durable if the last one that did is at least this old. */
  public static final String CHECKPOINT_INTERVAL_MS = "deltaleaf.checkpoint.interval.ms";

  private static final ConfigDef DEFINITION =
      new ConfigDef()
          .defineInternal(
              MEMORY_BYTES, Type.LONG, 256L << 20, Range.atLeast(4 << 20), Importance.HIGH, null)
          .defineInternal(THREADS, Type.INT, 8, Range.between(2, 1024), Importance.LOW, null)
          .defineInternal(
              COMPRESSION,
              Type.STRING,
              "zstd",
              ValidString.in("zstd", "lz4", "none"),
              Importance.HIGH,
              null)
          .defineInternal(DIRECT_IO, Type.BOOLEAN, true, Importance.LOW)
          .defineInternal(
              CHECKPOINT_INTERVAL_MS, Type.LONG, 300_000L, Range.atLeast(0), Importance.LOW, null)
          .defineInternal(
              StreamsConfig.PROCESSING_GUARANTEE_CONFIG, Type.STRING, "", Importance.LOW)
          .defineInternal(
              StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG, Type.BOOLEAN, false, Importance.LOW)
          .defineInternal(
              InternalConfig.IQ_CONSISTENCY_OFFSET_VECTOR_ENABLED,
              Type.BOOLEAN,
              false,
              Importance.LOW);

  private final Map<String, Object> values;

  DeltaleafConfig(Map<String, Object> settings) {
    // A misspelt limit would otherwise go unnoticed until memory ran short.
    settings.forEach(
        (name, value) -> {
          if (name.startsWith("deltaleaf.") && !DEFINITION.names().contains(name)) {
            throw new ConfigException(
                name,
                value,
                "deltaleaf has no such setting. It has "
                    + DEFINITION.names().stream()
                        .filter(known -> known.startsWith("deltaleaf."))
                        .toList());
          }
        });
    values = DEFINITION.parse(settings);
  }

  long memoryBytes() {
    return (Long) values.get(MEMORY_BYTES);
  }

  int threads() {
    return (Integer) values.get(THREADS);
  }

  Compression compression() {
    return Compression.valueOf(((String) values.get(COMPRESSION)).toUpperCase(Locale.ROOT));
  }

  boolean directIo() {
    return (Boolean) values.get(DIRECT_IO);
  }

  long checkpointIntervalNanos() {
    return TimeUnit.MILLISECONDS.toNanos((Long) values.get(CHECKPOINT_INTERVAL_MS));
  }

  boolean isExactlyOnce() {
    return StreamsConfig.EXACTLY_ONCE_V2.equals(
        values.get(StreamsConfig.PROCESSING_GUARANTEE_CONFIG));
  }

  boolean isTransactional() {
    return (Boolean) values.get(StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG);
  }

  boolean changelogHasPositions() {
    return (Boolean) values.get(InternalConfig.IQ_CONSISTENCY_OFFSET_VECTOR_ENABLED);
  }
}
