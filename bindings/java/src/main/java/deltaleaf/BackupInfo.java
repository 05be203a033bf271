package deltaleaf;

import java.time.Instant;

/**
 * One backup of a folder.
 *
 * @param id the backups of a folder count up from 1
 * @param madeAt by the store's clock
 * @param bytes of all the files that it needs
 * @param addedBytes of those among them that it wrote itself
 * @param damage usually empty. From {@link Backups#list} it tells why nothing but the id is known.
 *     From {@link Backups#add} it is the first damage met in earlier backups, on which the new one
 *     does not depend.
 */
public record BackupInfo(long id, Instant madeAt, long bytes, long addedBytes, String damage) {}
