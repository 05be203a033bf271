package deltaleaf.kafka;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each stateful operator of the DSL gives on deltaleaf what it gives on RocksDB. */
class DslTest {
  private static final Duration SIZE = Duration.ofSeconds(20);
  private static final Duration GRACE = Duration.ofSeconds(5);

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dsl.store.format=default",
        "dsl.store.format=headers",
        "enable.transactional.statestores=true"
      })
  void theOutputIsThatOfRocksDb(String setting) {
    Map<String, List<String>> expected =
        run(BuiltInDslStoreSuppliers.RocksDBDslStoreSuppliers.class, setting);
    Map<String, List<String>> actual = run(DeltaleafStores.class, setting);
    assertEquals(11, expected.size());
    expected.forEach((operator, output) -> assertEquals(output, actual.get(operator), operator));
  }

  private Map<String, List<String>> run(Class<?> stores, String setting) {
    Properties settings = new Properties();
    settings.put("application.id", "app");
    settings.put("state.dir", folder.resolve(stores.getSimpleName()).toString());
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("dsl.store.suppliers.class", stores);
    settings.put(setting.split("=")[0], setting.split("=")[1]);
    // Otherwise closed windows are emitted by the wall clock.
    settings.put(StreamsConfig.InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_WINDOWED_AGGREGATION, 0L);
    settings.put(
        StreamsConfig.InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_OUTER_JOIN_SPURIOUS_RESULTS_FIX, 0L);

    Map<String, List<String>> outputs = new TreeMap<>();
    try (TopologyTestDriver driver = new TopologyTestDriver(topology(outputs), settings)) {
      var left = driver.createInputTopic("left", new StringSerializer(), new StringSerializer());
      var right = driver.createInputTopic("right", new StringSerializer(), new StringSerializer());
      Random random = new Random(17);
      for (int i = 0; i < 150; i++) {
        long time = 100_000 + 2000L * i - 1000L * random.nextInt(8);
        (random.nextBoolean() ? left : right)
            .pipeInput("k" + random.nextInt(12), "k" + random.nextInt(12), time);
      }
      Path state = folder.resolve(stores.getSimpleName()).resolve("app");
      assertEquals(stores == DeltaleafStores.class, Files.exists(state.resolve("0_0/deltaleaf")));
      assertEquals(stores != DeltaleafStores.class, Files.exists(state.resolve("0_0/rocksdb")));
    }
    // Windows that close at the same record come by key, where RocksDB gives them by time.
    outputs.get("hopping, on close").sort(null);
    outputs.get("sliding, on close").sort(null);
    outputs.get("tumbling, on close").sort(null);
    return outputs;
  }

  private static Topology topology(Map<String, List<String>> outputs) {
    StreamsBuilder builder = new StreamsBuilder();
    KStream<String, String> left = builder.stream("left");
    KStream<String, String> right = builder.stream("right");
    KGroupedStream<String, String> groups = left.groupByKey();
    EmitStrategy onClose = EmitStrategy.onWindowClose();
    TimeWindows hopping = TimeWindows.ofSizeAndGrace(SIZE, GRACE).advanceBy(GRACE);
    SlidingWindows sliding = SlidingWindows.ofTimeDifferenceAndGrace(SIZE, GRACE);
    SessionWindows sessions = SessionWindows.ofInactivityGapAndGrace(SIZE, GRACE);

    Map<String, KStream<?, ?>> results = new TreeMap<>();
    results.put("count", groups.count().toStream());
    results.put("hopping", groups.windowedBy(hopping).count().toStream());
    results.put("sliding", groups.windowedBy(sliding).count().toStream());
    results.put("sessions", groups.windowedBy(sessions).count().toStream());
    results.put(
        "tumbling, on close",
        groups
            .windowedBy(TimeWindows.ofSizeWithNoGrace(SIZE))
            .emitStrategy(onClose)
            .count()
            .toStream());
    results.put(
        "hopping, on close", groups.windowedBy(hopping).emitStrategy(onClose).count().toStream());
    results.put(
        "sliding, on close", groups.windowedBy(sliding).emitStrategy(onClose).count().toStream());
    results.put(
        "sessions, on close", groups.windowedBy(sessions).emitStrategy(onClose).count().toStream());
    results.put(
        "outer join",
        left.outerJoin(
            right, (a, b) -> a + "+" + b, JoinWindows.ofTimeDifferenceAndGrace(SIZE, GRACE)));
    KTable<String, String> table = right.toTable();
    results.put("table join", left.leftJoin(table, (a, b) -> a + "+" + b));
    Function<String, String> foreignKey = value -> value;
    results.put(
        "foreign-key join",
        left.toTable().join(table, foreignKey, (a, b) -> a + "+" + b).toStream());
    results.forEach(
        (name, stream) ->
            stream.foreach(
                (key, value) ->
                    outputs
                        .computeIfAbsent(name, unused -> new ArrayList<>())
                        .add(key + "=" + value)));
    return builder.build();
  }
}
