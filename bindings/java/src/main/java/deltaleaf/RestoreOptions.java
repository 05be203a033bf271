package deltaleaf;

/**
 * How to restore a backup. Start from {@link #DEFAULT}.
 *
 * @param id which of a folder's backups; 0 is the newest, and a stream takes no other
 * @param replace lets the store take the place of a file that nobody has open, once it is whole
 * @param compression the restored store's layout, or null for that of the original
 */
public record RestoreOptions(long id, boolean replace, Compression compression) {
  /** The newest backup, in its own layout, to a path that does not exist. */
  public static final RestoreOptions DEFAULT = new RestoreOptions(0, false, null);

  public RestoreOptions {
    Arguments.notNegative(id, "id");
  }

  public RestoreOptions withId(long id) {
    return new RestoreOptions(id, replace, compression);
  }

  public RestoreOptions withReplace(boolean replace) {
    return new RestoreOptions(id, replace, compression);
  }

  public RestoreOptions withCompression(Compression compression) {
    return new RestoreOptions(id, replace, compression);
  }

  int layout() {
    return compression == null ? Native.SAME_LAYOUT : compression.ordinal();
  }
}
