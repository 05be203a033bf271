package deltaleaf;

import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * How long some calls took.
 *
 * @param buckets the first counts the calls below 128 ns, and each next one doubles that bound
 */
public record Histogram(
    long count, Duration total, Duration median, Duration percentile99, List<Long> buckets) {
  public static final int BUCKETS = 30;

  /** A bucket has the calls that took less than this. The last has all longer ones too. */
  public static Duration upperBound(int bucket) {
    return Duration.ofNanos(128L << Objects.checkIndex(bucket, BUCKETS));
  }

  /** About the time within which this fraction of the calls ended. With no calls it is zero. */
  public Duration quantile(double fraction) {
    long[] calls = buckets.stream().mapToLong(Long::longValue).toArray();
    return Duration.ofNanos(Native.quantile(count, calls, fraction));
  }
}
