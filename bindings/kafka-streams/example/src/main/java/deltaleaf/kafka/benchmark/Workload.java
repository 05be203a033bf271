package deltaleaf.kafka.benchmark;

import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.streams.Topology;

/** An application and its input. Both depend only on the size of the state. */
interface Workload {
  static Workload named(String name, long stateBytes) {
    return switch (name) {
      case "count" -> new CountWorkload(stateBytes);
      case "join" -> new JoinWorkload(stateBytes);
      default -> throw new IllegalArgumentException("There is no workload " + name);
    };
  }

  String[] topics();

  long records();

  /** How many RocksDB databases a partition's stores have open: one for each segment. */
  int databasesPerPartition();

  void produce(Producer<String, String> producer);

  /**
   * It runs {@code onInput} for each record, and {@code onResult} for each that it finds a match
   * for.
   */
  Topology topology(Runnable onInput, Runnable onResult);

  /**
   * Text that depends only on the seed. Half of it is random, so it compresses by more than half.
   */
  static String text(long seed, int size) {
    SplittableRandom random = new SplittableRandom(seed);
    char[] text = new char[size];
    for (int i = 0; i < size; i++) {
      text[i] = i < size / 2 ? (char) random.nextInt('!', '~' + 1) : '.';
    }
    return new String(text);
  }
}
