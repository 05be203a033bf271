package deltaleaf;

import java.util.List;

/**
 * What {@link Db#examine} looked at, and what it found.
 *
 * @param damage one sentence for each damaged thing; the first 1,000
 */
public record VerifyReport(
    long innerNodes, long leaves, long records, long largeValues, List<String> damage) {}
