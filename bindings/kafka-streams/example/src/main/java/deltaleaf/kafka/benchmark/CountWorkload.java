package deltaleaf.kafka.benchmark;

import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;

/**
 * Counts by key. Each key comes once, in no order, and then as many records come for random keys.
 */
final class CountWorkload implements Workload {
  private static final int KEY_SIZE = 112;
  // A count and its timestamp.
  private static final int VALUE_SIZE = 16;

  private final long keys;

  CountWorkload(long stateBytes) {
    keys = stateBytes / (KEY_SIZE + VALUE_SIZE);
  }

  @Override
  public String[] topics() {
    return new String[] {"events"};
  }

  @Override
  public long records() {
    return 2 * keys;
  }

  @Override
  public int databasesPerPartition() {
    return 1;
  }

  @Override
  public void produce(Producer<String, String> producer) {
    SplittableRandom random = new SplittableRandom(1);
    for (long i = 0; i < records(); i++) {
      producer.send(
          new ProducerRecord<>(
              "events", Workload.text(i < keys ? i : random.nextLong(keys), KEY_SIZE), ""));
    }
  }

  @Override
  public Topology topology(Runnable onInput, Runnable onResult) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream("events", Consumed.with(Serdes.String(), Serdes.String()))
        .peek((key, value) -> onInput.run())
        .groupByKey()
        // This is count(), but it also tells when the store had the key.
        .aggregate(
            () -> 0L,
            (key, value, count) -> {
              if (count > 0) {
                onResult.run();
              }
              return count + 1;
            },
            Materialized.with(Serdes.String(), Serdes.Long()));
    return builder.build();
  }
}
