package deltaleaf.kafka.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import deltaleaf.kafka.example.Instance.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Counts windows on a real broker while instances are killed, wiped and added. With -Dkills=N it
 * goes on for N more kills at random, and -Dseed picks them.
 */
class ExactlyOnceTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int PARTITIONS = 8;
  // Stream time runs far faster than the clock, so that windows expire during the test.
  private static final long CLICK_INTERVAL_MS = 50;

  @TempDir Path folder;
  private final Random random = new Random(Long.getLong("seed", 17));
  private final List<Instance> instances = new ArrayList<>();
  private final Map<String, Long> expected = new HashMap<>();
  private final Map<String, Long> counted = new HashMap<>();
  private final long start = System.currentTimeMillis() - Duration.ofHours(20).toMillis();
  private long sent;
  private long received;
  private LocalBroker broker;
  private KafkaProducer<String, String> producer;
  private KafkaConsumer<String, Long> consumer;

  @BeforeEach
  void startBroker() throws Exception {
    broker = new LocalBroker(folder.resolve("broker"));
    broker.createTopics(PARTITIONS, ClickCounts.CLICKS, ClickCounts.COUNTS);
    producer = broker.newProducer();
    consumer =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers",
                broker.address(),
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest"),
            new StringDeserializer(),
            new LongDeserializer());
    consumer.assign(
        IntStream.range(0, PARTITIONS)
            .mapToObj(i -> new TopicPartition(ClickCounts.COUNTS, i))
            .toList());
  }

  @AfterEach
  void stopAll() throws InterruptedException {
    for (Instance instance : instances) {
      instance.kill();
    }
    consumer.close();
    producer.close();
    broker.close();
  }

  @Test
  void theOutputIsThatOfTheInput() throws Exception {
    Instance plain = add(Kind.DELTALEAF);
    Instance transactional = add(Kind.TRANSACTIONAL_DELTALEAF);
    Instance migrant = add(Kind.ROCKSDB);
    clickUntilAllWork();

    restart(plain, Kind.DELTALEAF, false);
    restart(transactional, Kind.TRANSACTIONAL_DELTALEAF, false);
    clickUntilAllWork();

    assertFalse(migrant.hasDeltaleafFiles());
    restart(migrant, Kind.TRANSACTIONAL_DELTALEAF, false);
    restart(plain, Kind.DELTALEAF, true);
    add(Kind.DELTALEAF);
    clickUntilAllWork();
    assertTrue(migrant.hasDeltaleafFiles());

    for (int kills = Integer.getInteger("kills", 0); kills > 0; kills--) {
      Kind kind = random.nextBoolean() ? Kind.DELTALEAF : Kind.TRANSACTIONAL_DELTALEAF;
      restart(instances.get(random.nextInt(instances.size())), kind, random.nextInt(4) == 0);
      clickUntilAllWork();
    }

    await("all counts", () -> received >= sent && instances.stream().allMatch(Instance::isAtWork));
    // A repeat would come soon after.
    checkCounts(Duration.ofSeconds(1));
    assertEquals(expected, counted);
    System.out.println(sent + " clicks in " + expected.size() + " windows were each counted once.");
  }

  private Instance add(Kind kind) throws IOException {
    Instance instance = new Instance(folder, "instance-" + instances.size(), broker.address());
    instances.add(instance);
    instance.start(kind);
    return instance;
  }

  private static void restart(Instance instance, Kind kind, boolean wipe) throws Exception {
    instance.kill();
    if (wipe) {
      instance.wipe();
    }
    instance.start(kind);
  }

  private void clickUntilAllWork() {
    await(
        "every instance to work",
        () -> {
          for (int i = 0; i < 40; i++) {
            click();
          }
          return instances.stream().filter(Instance::isAtWork).count() == instances.size();
        });
  }

  /** Clicks come out of order, but within the grace period, so that each must be counted. */
  private void click() {
    String page = "/page/" + random.nextInt(100);
    long time = start + CLICK_INTERVAL_MS * sent++ - random.nextLong(ClickCounts.GRACE.toMillis());
    producer.send(new ProducerRecord<>(ClickCounts.CLICKS, null, time, page, "user"));
    expected.merge(page + "@" + (time - time % ClickCounts.WINDOW.toMillis()), 1L, Long::sum);
  }

  private void await(String what, BooleanSupplier isDone) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!isDone.getAsBoolean()) {
      assertTrue(
          System.nanoTime() < deadline,
          () ->
              "Waited in vain for "
                  + what
                  + ". The logs: "
                  + instances.stream().map(Instance::log).toList());
      checkCounts(Duration.ofMillis(50));
    }
  }

  /** Each window's counts must run 1, 2, 3, with no gap and no repeat. */
  private void checkCounts(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    do {
      for (ConsumerRecord<String, Long> count : consumer.poll(Duration.ofMillis(20))) {
        assertEquals(counted.merge(count.key(), 1L, Long::sum), count.value(), count.key());
        received++;
      }
    } while (System.nanoTime() < end);
  }
}
