package deltaleaf.kafka.benchmark;

import deltaleaf.kafka.example.JavaProcess;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StateRestoreListener;

/**
 * One run of an application, in a process of its own, so that the broker's memory and writes do not
 * count.
 */
public final class Worker {
  private final AtomicLong inputs = new AtomicLong();
  private final AtomicLong results = new AtomicLong();
  private final AtomicLong startedAt = new AtomicLong();
  private final ProcessMeter meter = new ProcessMeter();
  private long countedPeak;

  private Worker() {}

  /** Takes the phase, workload, engine, broker and state folder, and then the options. */
  public static void main(String[] arguments) throws InterruptedException {
    JavaProcess.endWithParent();
    Plan plan = new Plan(List.of(arguments).subList(5, arguments.length));
    Properties settings = new Properties();
    settings.put("application.id", arguments[1] + "-" + arguments[2]);
    settings.put("bootstrap.servers", arguments[3]);
    settings.put("state.dir", arguments[4]);
    settings.put("num.stream.threads", plan.number("threads"));
    settings.put("processing.guarantee", plan.text("guarantee"));
    settings.put("enable.transactional.statestores", plan.isOn("transactional"));
    // A slow engine should be measured, and not thrown out of its group or its transaction.
    settings.put("max.poll.interval.ms", 3_600_000);
    settings.put("producer.transaction.timeout.ms", 600_000);
    Workload workload = Workload.named(arguments[1], plan.stateBytes());
    Engine.named(arguments[2]).configure(settings, plan, workload);
    new Worker().run(workload, settings, arguments[0].equals("restore"));
  }

  private void run(Workload workload, Properties settings, boolean onlyRestores)
      throws InterruptedException {
    Runnable onInput =
        () -> {
          if (inputs.getAndIncrement() == 0) {
            start();
          }
        };
    KafkaStreams streams =
        new KafkaStreams(workload.topology(onInput, results::incrementAndGet), settings);
    streams.setUncaughtExceptionHandler(failure -> StreamThreadExceptionResponse.SHUTDOWN_CLIENT);
    if (onlyRestores) {
      // The clock starts when the first store does, so that joining the group does not count.
      streams.setGlobalStateRestoreListener(new RestoreStart(this::start));
    }
    streams.start();
    BooleanSupplier isDone =
        onlyRestores
            ? () -> startedAt.get() != 0 && streams.state() == KafkaStreams.State.RUNNING
            : () -> inputs.get() >= workload.records();
    for (int tick = 0; !isDone.getAsBoolean(); tick++) {
      if (!streams.state().isRunningOrRebalancing()) {
        throw new IllegalStateException("The application has failed");
      }
      if (tick % 25 == 0) {
        sample(streams, settings);
      }
      Thread.sleep(20);
    }
    sample(streams, settings);
    long trimmed = meter.trimmedNativeBytes();
    // Closing counts, since it writes out what each engine has put off.
    streams.close(
        CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    System.out.printf(
        "millis=%d results=%d counted=%d peak=%d trimmed=%d written=%d%n",
        (System.nanoTime() - startedAt.get()) / 1_000_000,
        results.get(),
        countedPeak,
        meter.peakNativeBytes(),
        Math.max(trimmed, 0),
        ProcessMeter.bytesWritten());
  }

  private void sample(KafkaStreams streams, Properties settings) {
    meter.sample();
    countedPeak = Math.max(countedPeak, Engine.countedBytes(streams, settings));
  }

  private void start() {
    startedAt.compareAndSet(0, System.nanoTime());
  }

  private record RestoreStart(Runnable action) implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition changelog, String store, long from, long to) {
      action.run();
    }

    @Override
    public void onBatchRestored(TopicPartition changelog, String store, long offset, long count) {}

    @Override
    public void onRestoreEnd(TopicPartition changelog, String store, long count) {}
  }
}
