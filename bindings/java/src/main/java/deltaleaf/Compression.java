package deltaleaf;

/** How a store lays out its data. */
public enum Compression {
  /** For a drive that compresses each block. Any other is written several times as much. */
  NONE,
  /** For any other drive: the least wear and space. */
  ZSTD,
  /** The same layout as ZSTD, with less CPU and more bytes. */
  LZ4;

  /** False if the native library was built without this codec. */
  public boolean isAvailable() {
    return Native.isAvailable(ordinal());
  }
}
