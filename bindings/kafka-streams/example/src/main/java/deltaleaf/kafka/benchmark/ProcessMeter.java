package deltaleaf.kafka.benchmark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * What the kernel says this process uses. The JVM needs NativeMemoryTracking and AlwaysPreTouch.
 */
final class ProcessMeter {
  private final long baseline = outsideJvm();
  private long peak;

  /** Notes the resident memory that the JVM does not account for, beyond that at the start. */
  void sample() {
    peak = Math.max(peak, outsideJvm() - baseline);
  }

  long peakNativeBytes() {
    return peak;
  }

  /** The same figure now, once malloc has given back what is free, the JVM's leftovers included. */
  long trimmedNativeBytes() {
    diagnose("systemTrimNativeHeap");
    return outsideJvm() - baseline;
  }

  static long bytesWritten() {
    return number(read("/proc/self/io"), "\nwrite_bytes: ");
  }

  static long number(String text, String label) {
    Matcher found = Pattern.compile(label + "(\\d+)").matcher(text);
    if (!found.find()) {
      throw new IllegalStateException("There is no " + label + " in: " + text);
    }
    return Long.parseLong(found.group(1));
  }

  private static long outsideJvm() {
    long jvm = number(diagnose("vmNativeMemory", "summary"), "Total: reserved=\\d+KB, committed=");
    return (number(read("/proc/self/status"), "RssAnon:\\s+") - jvm) << 10;
  }

  private static String diagnose(String command, String... arguments) {
    boolean hasArguments = arguments.length > 0;
    try {
      return (String)
          ManagementFactory.getPlatformMBeanServer()
              .invoke(
                  new ObjectName("com.sun.management:type=DiagnosticCommand"),
                  command,
                  hasArguments ? new Object[] {arguments} : null,
                  hasArguments ? new String[] {String[].class.getName()} : null);
    } catch (JMException e) {
      throw new IllegalStateException(
          "This JVM cannot run " + command + ". It needs 17.0.9 or later.", e);
    }
  }

  private static String read(String file) {
    try {
      return Files.readString(Path.of(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
