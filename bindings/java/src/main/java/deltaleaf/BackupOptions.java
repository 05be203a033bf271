package deltaleaf;

/**
 * How to add a backup to a folder. Start from {@link #DEFAULT}.
 *
 * @param full reads and writes everything, and shares no file with earlier backups
 * @param adopt goes on from the backups of another store, such as the one this was restored from
 */
public record BackupOptions(boolean full, boolean adopt) {
  /** Writes only what differs from the newest backup, which must be of the same store. */
  public static final BackupOptions DEFAULT = new BackupOptions(false, false);

  public BackupOptions withFull(boolean full) {
    return new BackupOptions(full, adopt);
  }

  public BackupOptions withAdopt(boolean adopt) {
    return new BackupOptions(full, adopt);
  }
}
