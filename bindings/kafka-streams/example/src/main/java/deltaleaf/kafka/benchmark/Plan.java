package deltaleaf.kafka.benchmark;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The benchmark's options. A worker gets the same ones as the program that starts it. */
final class Plan {
  static final String USAGE =
      """
      Usage: bindings/kafka-streams/run.sh benchmark [--OPTION VALUE]...

      Runs each workload on each engine, and then restores its state into an empty folder.
        --workloads count,join
        --engines rocksdb,deltaleaf,rocksdb-zstd,deltaleaf-zstd
                               also rocksdb-lz4, deltaleaf-lz4, and heap, which shows how much
                               native memory the JVM alone seems to take
        --memory-mib 64        the stores' native memory, all together
        --state-ratio 16       their keys and values, as a multiple of that
        --partitions 64
        --threads 1            of Kafka Streams
        --heap-mib 768
        --page-cache false     true lets both engines use the system's cache, beyond their memory
        --guarantee at_least_once
        --transactional false  for enable.transactional.statestores
        --folder DIR           where the topics and the state go; by default the temporary folder
        --emulator PATH        a deltaleaf-emu, on whose mount the state then lies. It gives
                               physical bytes, and the times then mean little.
        --restore true
      """;

  private final Map<String, String> values = new HashMap<>();
  private final List<String> arguments;

  Plan(List<String> arguments) {
    this.arguments = arguments;
    // The usage text holds the defaults, so the two cannot differ.
    Matcher option = Pattern.compile("(?m)^  --(\\S+) (\\S+)").matcher(USAGE);
    while (option.find()) {
      values.put("--" + option.group(1), option.group(2));
    }
    values.put("--folder", System.getProperty("java.io.tmpdir"));
    values.put("--emulator", "");
    for (int i = 0; i < arguments.size(); i += 2) {
      if (i + 1 == arguments.size()
          || values.replace(arguments.get(i), arguments.get(i + 1)) == null) {
        throw new IllegalArgumentException(arguments.get(i) + " is no option, or lacks its value");
      }
    }
    // A mistake should show now, and not after the input has been written.
    List.of("memory-mib", "state-ratio", "partitions", "threads", "heap-mib").forEach(this::number);
    List.of("page-cache", "transactional", "restore").forEach(this::isOn);
    list("engines").forEach(Engine::named);
    list("workloads").forEach(name -> Workload.named(name, stateBytes()));
  }

  List<String> arguments() {
    return arguments;
  }

  String text(String name) {
    return values.get("--" + name);
  }

  List<String> list(String name) {
    return List.of(text(name).split(","));
  }

  int number(String name) {
    if (!text(name).matches("[1-9][0-9]{0,6}")) {
      throw new IllegalArgumentException(
          "--" + name + " needs a positive number, not " + text(name));
    }
    return Integer.parseInt(text(name));
  }

  boolean isOn(String name) {
    if (!text(name).matches("true|false")) {
      throw new IllegalArgumentException("--" + name + " needs true or false, not " + text(name));
    }
    return Boolean.parseBoolean(text(name));
  }

  long memoryBytes() {
    return (long) number("memory-mib") << 20;
  }

  long stateBytes() {
    return memoryBytes() * number("state-ratio");
  }
}
