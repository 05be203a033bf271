package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * Incremental backups in a folder, and whole ones as a stream. Each holds one moment of a store,
 * and is made while writers go on. {@link Db#backup} makes a third kind, which opens as it is.
 *
 * <p>One call at a time may change a folder, from any process, and nothing may read it during a
 * prune. The call that comes second throws {@link DeltaleafException.Locked}.
 *
 * <p>A {@link Progress} may be null. An exception from one, or from a stream, ends the work and
 * reaches the caller.
 */
public final class Backups {
  /** In place of an id, it has {@link #examine} check every backup. */
  public static final long ALL = 0;

  private Backups() {}

  /**
   * Adds a backup of the records that differ from the folder's newest, and creates the folder if it
   * is missing. It is durable on return. One that fails adds nothing.
   */
  public static BackupInfo add(Db db, Path folder) {
    return add(db, folder, BackupOptions.DEFAULT, null);
  }

  public static BackupInfo add(Db db, Path folder, BackupOptions options, Progress progress) {
    byte[] path = Arguments.path(folder);
    return ReportReader.read(
        BackupInfo.class,
        db.call(
            Access.WRITE,
            store -> Native.addBackup(store, path, options.full(), options.adopt(), progress)));
  }

  /** Oldest first. */
  public static List<BackupInfo> list(Path folder) {
    return ReportReader.readList(BackupInfo.class, Native.listBackups(Arguments.path(folder)));
  }

  /** Reads and checks every backup. Damage throws {@link DeltaleafException.Corruption}. */
  public static void verify(Path folder) {
    List<String> damage = examine(folder, ALL, null).damage();
    if (!damage.isEmpty()) {
      throw new DeltaleafException.Corruption(damage.get(0));
    }
  }

  /** Checks one backup, or {@link #ALL}. It lists the damage, and does not throw for it. */
  public static BackupVerifyReport examine(Path folder, long id, Progress progress) {
    CallbackScope.check(Access.READ);
    return ReportReader.read(
        BackupVerifyReport.class,
        Native.verifyBackups(Arguments.path(folder), Arguments.notNegative(id, "id"), progress));
  }

  /**
   * Removes all but the newest {@code keep}, which is at least 1, and every file that those do not
   * need. It gives the bytes that it freed.
   */
  public static long prune(Path folder, long keep) {
    return Native.pruneBackups(Arguments.path(folder), Arguments.notNegative(keep, "keep"));
  }

  /** Removes one backup, and gives the bytes that it freed. All others stay whole. */
  public static long remove(Path folder, long id) {
    return Native.removeBackup(Arguments.path(folder), Arguments.notNegative(id, "id"));
  }

  /**
   * Makes a new store from the newest backup, and tells which that was. The store gets its name
   * only when it is whole and durable, so a failure leaves the path as it was.
   */
  public static BackupInfo restore(Path folder, Path store) {
    return restore(folder, store, RestoreOptions.DEFAULT, null);
  }

  public static BackupInfo restore(
      Path folder, Path store, RestoreOptions options, Progress progress) {
    return restoreTo(folder, Arguments.path(store), null, options, progress);
  }

  /** The same, onto a blank device. It checks the backup before it writes to that. */
  public static BackupInfo restore(
      Path folder, Device store, RestoreOptions options, Progress progress) {
    return restoreTo(folder, null, Objects.requireNonNull(store, "store"), options, progress);
  }

  /**
   * Writes a whole backup, and flushes but does not close the stream, which must not use a store.
   */
  public static void writeStream(Db db, OutputStream out) throws IOException {
    writeStream(db, out, null);
  }

  public static void writeStream(Db db, OutputStream out, Progress progress) throws IOException {
    Objects.requireNonNull(out, "out");
    long store = db.enter(Access.WRITE);
    try {
      Native.writeBackupStream(store, out, progress);
    } finally {
      db.exit();
    }
    out.flush();
  }

  /** As {@link #restore(Path, Path)}, from a stream, which it reads to its end and leaves open. */
  public static void restoreStream(InputStream in, Path store) throws IOException {
    restoreStream(in, store, RestoreOptions.DEFAULT, null);
  }

  /** The total is not known, so the progress gets 0 for it until the end. */
  public static void restoreStream(
      InputStream in, Path store, RestoreOptions options, Progress progress) throws IOException {
    restoreStreamTo(in, Arguments.path(store), null, options, progress);
  }

  /** The same, onto a blank device. A failure may leave that with an empty store. */
  public static void restoreStream(
      InputStream in, Device store, RestoreOptions options, Progress progress) throws IOException {
    restoreStreamTo(in, null, Objects.requireNonNull(store, "store"), options, progress);
  }

  private static BackupInfo restoreTo(
      Path folder, byte[] path, Device device, RestoreOptions options, Progress progress) {
    CallbackScope.check(Access.READ);
    byte[] from = Arguments.path(folder);
    return ReportReader.read(
        BackupInfo.class,
        Native.restoreBackup(
            from, path, device, options.id(), options.replace(), options.layout(), progress));
  }

  private static void restoreStreamTo(
      InputStream in, byte[] path, Device device, RestoreOptions options, Progress progress)
      throws IOException {
    Objects.requireNonNull(in, "in");
    CallbackScope.check(Access.READ);
    Native.restoreBackupStream(
        in, path, device, options.id(), options.replace(), options.layout(), progress);
  }
}
