package deltaleaf;

import java.util.List;

/**
 * What {@link Backups#examine} looked at, and what it found.
 *
 * @param damage one sentence for each damaged or missing file; the first 1,000
 * @param damagedIds the backups that have such a file
 */
public record BackupVerifyReport(
    long backups, long files, long bytes, List<String> damage, List<Long> damagedIds) {}
