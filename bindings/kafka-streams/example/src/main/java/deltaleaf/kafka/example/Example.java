package deltaleaf.kafka.example;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Properties;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.ReadOnlyWindowStore;
import org.apache.kafka.streams.state.WindowStoreIterator;

/**
 * Starts a broker, sends it clicks, runs {@link ClickCounts}, and queries the application's store.
 */
public final class Example {
  private static final List<String> PAGES = List.of("/", "/", "/", "/docs", "/docs", "/blog");
  private static final int CLICK_COUNT = 18_000;

  private Example() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createTempDirectory("deltaleaf-example");
    try {
      run(folder, System.out);
    } finally {
      Utils.delete(folder.toFile());
    }
  }

  static void run(Path folder, PrintStream out) throws Exception {
    try (LocalBroker broker = new LocalBroker(folder.resolve("broker"))) {
      out.println("A broker is listening on " + broker.address());
      broker.createTopics(4, ClickCounts.CLICKS, ClickCounts.COUNTS);
      sendClicks(broker);

      CountDownLatch counted = new CountDownLatch(CLICK_COUNT);
      Properties settings = ClickCounts.settings(broker.address(), folder.resolve("state"));
      try (KafkaStreams streams =
          new KafkaStreams(ClickCounts.topology(counted::countDown), settings)) {
        streams.start();
        if (!counted.await(2, TimeUnit.MINUTES)) {
          throw new IllegalStateException("The application has not counted all the clicks");
        }
        // The last click is seen just before it is counted.
        Thread.sleep(500);
        printCounts(streams, out);
        printMetrics(streams, out);
      }
    }
  }

  /** They span the last three whole minutes. */
  private static void sendClicks(LocalBroker broker) {
    long start = Instant.now().truncatedTo(ChronoUnit.MINUTES).minusSeconds(180).toEpochMilli();
    try (var producer = broker.newProducer()) {
      for (int i = 0; i < CLICK_COUNT; i++) {
        producer.send(
            new ProducerRecord<>(
                ClickCounts.CLICKS,
                null,
                start + 10L * i,
                PAGES.get(i % PAGES.size()),
                "user " + i));
      }
    }
  }

  private static void printCounts(KafkaStreams streams, PrintStream out) {
    ReadOnlyWindowStore<String, Long> counts =
        streams.store(
            StoreQueryParameters.fromNameAndType(
                ClickCounts.STORE, QueryableStoreTypes.windowStore()));
    for (String page : new TreeSet<>(PAGES)) {
      try (WindowStoreIterator<Long> minutes =
          counts.fetch(page, Instant.now().minusSeconds(3600), Instant.now())) {
        minutes.forEachRemaining(
            minute ->
                out.printf(
                    "%s  %-5s  %d clicks%n", Instant.ofEpochMilli(minute.key), page, minute.value));
      }
    }
  }

  private static void printMetrics(KafkaStreams streams, PrintStream out) {
    streams.metrics().values().stream()
        .filter(metric -> metric.metricName().group().equals("deltaleaf-metrics"))
        .map(metric -> metric.metricName().name() + " = " + metric.metricValue())
        .sorted()
        .forEach(out::println);
  }
}
