package deltaleaf;

import java.time.Duration;
import java.util.List;

/**
 * How long some calls took.
 *
 * @param buckets the first counts the calls below 128 ns, and each next one doubles that bound
 */
public record Histogram(
    long count, Duration total, Duration median, Duration percentile99, List<Long> buckets) {}
