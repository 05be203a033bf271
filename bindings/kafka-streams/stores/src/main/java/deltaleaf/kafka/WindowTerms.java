package deltaleaf.kafka;

import java.time.Duration;

/** What a window store is made with. */
record WindowTerms(Retention retention, long size, boolean retainsDuplicates) {
  static WindowTerms of(
      Duration period, Duration windowSize, boolean retainsDuplicates, boolean emitsOnClose) {
    Retention retention = Retention.of(period);
    long size = Millis.of(windowSize, "The window size");
    if (size > retention.period()) {
      throw new IllegalArgumentException(
          "The retention period, " + period + ", is shorter than the window size, " + windowSize);
    }
    if (emitsOnClose) {
      // Streams then asks for all keys of the windows that have just closed, and shorter segments
      // hold fewer others. Without a grace period, those windows are as old as the retention.
      long interval =
          Math.min(retention.segmentInterval(), Math.max(size, Retention.SHORTEST_SEGMENT));
      retention = new Retention(retention.period(), interval, true);
    }
    return new WindowTerms(retention, size, retainsDuplicates);
  }
}
