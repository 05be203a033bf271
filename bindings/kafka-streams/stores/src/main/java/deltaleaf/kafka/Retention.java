package deltaleaf.kafka;

import java.time.Duration;

/**
 * How long a store keeps records, and the span of time that it removes at once. All times are in
 * milliseconds of stream time.
 *
 * @param showsOldestInstant whether a record that is exactly as old as the period can be read
 */
record Retention(long period, long segmentInterval, boolean showsOldestInstant) {
  // Streams' cache steps through each segment in a query's span of time, so they cannot be short.
  static final long SHORTEST_SEGMENT = 60_000;

  static Retention of(Duration period) {
    long millis = Millis.of(period, "The retention period");
    return new Retention(millis, Math.max(millis / 2, SHORTEST_SEGMENT), false);
  }

  long segmentOf(long time) {
    return Math.max(time, 0) / segmentInterval;
  }

  long lastTimeOf(long segment) {
    long start = segment * segmentInterval;
    return start + Math.min(segmentInterval - 1, Long.MAX_VALUE - start);
  }

  long oldestSegment(long streamTime) {
    return segmentOf(streamTime - period);
  }

  long oldestVisibleTime(long streamTime) {
    return streamTime - period + (showsOldestInstant ? 0 : 1);
  }
}
