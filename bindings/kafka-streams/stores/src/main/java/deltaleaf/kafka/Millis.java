package deltaleaf.kafka;

import java.time.Duration;
import java.time.Instant;

/** Turns times into milliseconds, and refuses those that Streams' interfaces say to refuse. */
final class Millis {
  private Millis() {}

  static long of(Duration time, String what) {
    if (time == null
        || time.isNegative()
        || time.compareTo(Duration.ofMillis(Long.MAX_VALUE)) > 0) {
      throw new IllegalArgumentException(what + " must be from 0 to 2^63 - 1 ms, but is " + time);
    }
    return time.toMillis();
  }

  static long of(Instant time) {
    if (time == null
        || time.isBefore(Instant.ofEpochMilli(Long.MIN_VALUE))
        || time.isAfter(Instant.ofEpochMilli(Long.MAX_VALUE))) {
      throw new IllegalArgumentException("A time must fit 64 bits as milliseconds, but is " + time);
    }
    return time.toEpochMilli();
  }
}
