package deltaleaf.kafka.example;

import static org.junit.jupiter.api.Assertions.assertTrue;

import deltaleaf.kafka.DeltaleafConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/** One instance of {@link ClickCounts} in a process of its own, which can be killed. */
final class Instance {
  /** The stores that an instance runs on. */
  enum Kind {
    DELTALEAF,
    TRANSACTIONAL_DELTALEAF,
    ROCKSDB
  }

  private static final String AT_WORK = "This instance has counted clicks.";

  private final Path state;
  private final Path log;
  private final String broker;
  private Process process;

  Instance(Path folder, String name, String broker) {
    this.state = folder.resolve(name);
    this.log = folder.resolve(name + ".log");
    this.broker = broker;
  }

  public static void main(String[] arguments) {
    JavaProcess.endWithParent();
    Properties settings = ClickCounts.settings(arguments[0], Path.of(arguments[1]));
    Kind kind = Kind.valueOf(arguments[2]);
    if (kind == Kind.ROCKSDB) {
      settings.remove("dsl.store.suppliers.class");
    }
    settings.put("enable.transactional.statestores", kind == Kind.TRANSACTIONAL_DELTALEAF);
    settings.put("num.standby.replicas", 1);
    // Without the cache, each click gives one count, so a lost or repeated one shows.
    settings.put("statestore.cache.max.bytes", 0);
    // A kill then finds recent state on the device, and not just an empty file.
    settings.put(DeltaleafConfig.CHECKPOINT_INTERVAL_MS, 300);
    settings.put("session.timeout.ms", 3000);
    settings.put("heartbeat.interval.ms", 300);
    settings.put("producer.transaction.timeout.ms", 4000);
    // An instance gets its share of tasks at once, and does not first warm up for it.
    settings.put("acceptable.recovery.lag", Long.MAX_VALUE);

    AtomicLong clicks = new AtomicLong();
    KafkaStreams streams =
        new KafkaStreams(
            ClickCounts.topology(
                () -> {
                  if (clicks.incrementAndGet() == 200) {
                    System.out.println(AT_WORK);
                  }
                }),
            settings);
    streams.setUncaughtExceptionHandler(
        failure -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    streams.start();
  }

  void start(Kind kind) throws IOException {
    // A killed JVM would leave its copy of RocksDB's library in the temporary folder.
    List<String> jvm =
        List.of(
            "-Xmx256m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Djava.io.tmpdir=" + state.getParent(),
            "-Dlog.level=WARN");
    List<String> command =
        JavaProcess.command(jvm, Instance.class, List.of(broker, state.toString(), kind.name()));
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** On Linux this is SIGKILL. */
  void kill() throws InterruptedException {
    if (process != null) {
      process.destroyForcibly().waitFor();
      process = null;
    }
  }

  void wipe() throws IOException {
    Utils.delete(state.toFile());
  }

  /** Tells whether it has counted clicks since its start. It fails the test if it has died. */
  boolean isAtWork() {
    assertTrue(process.isAlive(), () -> "An instance has ended by itself:\n" + log());
    return log().contains(AT_WORK);
  }

  boolean hasDeltaleafFiles() throws IOException {
    try (Stream<Path> tasks = Files.list(state.resolve("click-counts"))) {
      return tasks.anyMatch(
          task -> Files.exists(task.resolve("deltaleaf/" + ClickCounts.STORE + ".dl")));
    }
  }

  String log() {
    try {
      return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
