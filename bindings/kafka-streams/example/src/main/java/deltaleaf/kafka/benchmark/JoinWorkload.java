package deltaleaf.kafka.benchmark;

import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.StreamJoined;

/**
 * Joins payments to the orders of up to ten minutes before. The input spans twice the stores'
 * retention, so they fill, and then expire as much as they take in.
 */
final class JoinWorkload implements Workload {
  private static final int KEY_SIZE = 24;
  private static final int VALUE_SIZE = 232;
  private static final Duration REACH = Duration.ofMinutes(10);
  // A join's retention is its reach both ways.
  private static final long SPAN_MS = 4 * REACH.toMillis();

  private final long orders;

  JoinWorkload(long stateBytes) {
    orders = stateBytes / (KEY_SIZE + VALUE_SIZE);
  }

  @Override
  public String[] topics() {
    return new String[] {"orders", "payments"};
  }

  @Override
  public long records() {
    return 2 * orders;
  }

  @Override
  public int databasesPerPartition() {
    // Two stores, each with three segments.
    return 2 * 3;
  }

  @Override
  public void produce(Producer<String, String> producer) {
    SplittableRandom random = new SplittableRandom(1);
    long start = System.currentTimeMillis() - SPAN_MS;
    for (long i = 0; i < orders; i++) {
      long time = start + SPAN_MS * i / orders;
      long paid = i - random.nextLong(Math.min(i, orders / 5) + 1);
      producer.send(
          new ProducerRecord<>(
              "orders",
              null,
              time,
              Workload.text(i, KEY_SIZE),
              Workload.text(random.nextLong(), VALUE_SIZE)));
      producer.send(
          new ProducerRecord<>(
              "payments",
              null,
              time,
              Workload.text(paid, KEY_SIZE),
              Workload.text(random.nextLong(), VALUE_SIZE)));
    }
  }

  @Override
  public Topology topology(Runnable onInput, Runnable onResult) {
    StreamsBuilder builder = new StreamsBuilder();
    Serde<String> text = Serdes.String();
    Function<String, KStream<String, String>> input =
        topic ->
            builder.stream(topic, Consumed.with(text, text)).peek((key, value) -> onInput.run());
    input
        .apply("orders")
        .join(
            input.apply("payments"),
            (order, payment) -> order,
            JoinWindows.ofTimeDifferenceWithNoGrace(REACH),
            StreamJoined.with(text, text, text))
        .foreach((key, order) -> onResult.run());
    return builder.build();
  }
}
