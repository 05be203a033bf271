package deltaleaf.kafka.benchmark;

import deltaleaf.kafka.example.JavaProcess;
import deltaleaf.kafka.example.LocalBroker;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;

/**
 * Compares deltaleaf's stores with Kafka's own, under a real broker. It prints a Markdown table.
 */
public final class Benchmark {
  private final Plan plan;
  private final Path folder;

  private Benchmark(Plan plan, Path folder) {
    this.plan = plan;
    this.folder = folder;
  }

  public static void main(String[] arguments) throws Exception {
    if (List.of(arguments).contains("--help")) {
      System.out.print(Plan.USAGE);
      return;
    }
    Plan plan;
    try {
      plan = new Plan(List.of(arguments));
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + ". See --help.");
      System.exit(2);
      return;
    }
    Path folder = Files.createTempDirectory(Path.of(plan.text("folder")), "deltaleaf-benchmark");
    CountDownLatch cleanedUp = new CountDownLatch(1);
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(main, cleanedUp)));
    try {
      new Benchmark(plan, folder).run();
    } finally {
      Utils.delete(folder.toFile());
      cleanedUp.countDown();
    }
  }

  /** After Ctrl-C, this makes the run fail and waits for it, so that no gigabytes stay behind. */
  private static void stop(Thread main, CountDownLatch cleanedUp) {
    List<ProcessHandle> workers = ProcessHandle.current().children().toList();
    workers.forEach(ProcessHandle::destroy);
    if (workers.isEmpty()) {
      main.interrupt();
    }
    try {
      cleanedUp.await(30, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() throws Exception {
    System.out.println(
        "| workload | engine | records | matches | records/s | restore, s | own peak, MiB | native"
            + " peak, MiB | native trimmed, MiB | host MiB | physical MiB |");
    System.out.println("|---".repeat(11) + "|");
    try (LocalBroker broker = new LocalBroker(folder.resolve("broker"))) {
      for (String name : plan.list("workloads")) {
        Workload workload = Workload.named(name, plan.stateBytes());
        broker.createTopics(plan.number("partitions"), workload.topics());
        try (var producer = broker.newProducer()) {
          workload.produce(producer);
        }
        for (String engine : plan.list("engines")) {
          measure(name, workload.records(), engine, broker.address());
        }
      }
    }
  }

  private void measure(String workload, long records, String engine, String broker)
      throws Exception {
    String run = work("process", workload, engine, broker);
    String restoreTime = "";
    if (plan.isOn("restore")) {
      restoreTime =
          "%.1f"
              .formatted(
                  ProcessMeter.number(work("restore", workload, engine, broker), "millis=")
                      / 1000.0);
    }
    boolean isEmulated = !plan.text("emulator").isEmpty();
    List<Object> cells =
        List.of(
            workload,
            engine,
            records,
            ProcessMeter.number(run, "results="),
            records * 1000 / ProcessMeter.number(run, "millis="),
            restoreTime,
            mebibytes(run, "counted="),
            mebibytes(run, "peak="),
            mebibytes(run, "trimmed="),
            // The emulator's totals come before those of single files.
            mebibytes(run, isEmulated ? "\"host_bytes_written\": " : "written="),
            isEmulated ? mebibytes(run, "\"physical_bytes_written\": ") : "");
    System.out.println(
        cells.stream().map(Object::toString).collect(Collectors.joining(" | ", "| ", " |")));
  }

  /** Runs a worker on an empty state folder, and gives what it and the emulator printed. */
  private String work(String phase, String workload, String engine, String broker)
      throws Exception {
    Path state = folder.resolve("state");
    List<String> arguments =
        new ArrayList<>(List.of(phase, workload, engine, broker, state.toString()));
    arguments.addAll(plan.arguments());
    // With the whole heap resident from the start, its growth cannot pass for native memory.
    String heap = plan.number("heap-mib") + "m";
    List<String> jvm =
        List.of(
            "-Xms" + heap,
            "-Xmx" + heap,
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:NativeMemoryTracking=summary");
    List<String> command = new ArrayList<>();
    if (!plan.text("emulator").isEmpty()) {
      command.addAll(List.of(plan.text("emulator"), "run", state.toString(), "--json", "--"));
    }
    command.addAll(JavaProcess.command(jvm, Worker.class, arguments));

    Process worker =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(worker.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (worker.waitFor() != 0) {
      throw new IllegalStateException(
          "The " + phase + " phase of " + workload + " failed on " + engine);
    }
    Utils.delete(state.toFile());
    return output;
  }

  private static String mebibytes(String output, String label) {
    return "%.1f".formatted(ProcessMeter.number(output, label) / (double) (1 << 20));
  }
}
