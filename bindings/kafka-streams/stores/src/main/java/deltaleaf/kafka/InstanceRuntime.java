package deltaleaf.kafka;

import deltaleaf.Options;
import deltaleaf.SharedRuntime;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.kafka.streams.StreamsMetrics;
import org.apache.kafka.streams.processor.StateStoreContext;

/** The memory and the threads that all stores of one KafkaStreams instance share. */
final class InstanceRuntime {
  // A store is not told its instance, but each instance has one metrics object. The map's monitor
  // guards it, and each runtime's count of stores.
  private static final Map<StreamsMetrics, InstanceRuntime> OF_INSTANCE = new IdentityHashMap<>();

  private final StreamsMetrics instance;
  private final SharedRuntime runtime;
  private final Gauges gauges;
  private int stores;

  private InstanceRuntime(StateStoreContext context, DeltaleafConfig config) {
    instance = context.metrics();
    runtime = new SharedRuntime(config.memoryBytes(), config.threads());
    gauges = Gauges.ofInstance(context, runtime);
  }

  /** Each call needs a {@link #release}. */
  static InstanceRuntime acquire(StateStoreContext context, DeltaleafConfig config) {
    synchronized (OF_INSTANCE) {
      InstanceRuntime shared =
          OF_INSTANCE.computeIfAbsent(
              context.metrics(), key -> new InstanceRuntime(context, config));
      shared.stores++;
      return shared;
    }
  }

  Options options() {
    return new Options().runtime(runtime);
  }

  void release() {
    synchronized (OF_INSTANCE) {
      if (--stores == 0) {
        OF_INSTANCE.remove(instance);
        gauges.remove();
        runtime.close();
      }
    }
  }
}
