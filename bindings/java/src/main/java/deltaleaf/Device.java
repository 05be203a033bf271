package deltaleaf;

import java.io.IOException;

/**
 * An array of 4 KiB blocks of your own, to keep a store on. Many threads call it at once, and it
 * must not use a store.
 *
 * <p>A flush must make the writes that returned before it durable, and a write that is cut must
 * leave each 512 B sector old or new. A full device throws {@link DeltaleafException.NoSpace}. Any
 * other exception becomes a {@link DeltaleafException.Io}.
 */
public interface Device {
  int BLOCK_SIZE = 4096;

  /** Fills the array with whole blocks, from {@code block} on. */
  void read(long block, byte[] into) throws IOException;

  /** Writes whole blocks, from {@code block} on. */
  void write(long block, byte[] data) throws IOException;

  /** Says that these blocks are no longer needed. They may read as anything afterwards. */
  void trim(long block, long count) throws IOException;

  /** Makes earlier writes, and the size, durable. */
  void flush() throws IOException;

  /** The store asks it at the start, and after each resize. */
  long blockCount();

  /** Grows or shrinks the device. By default its size is fixed. */
  default void resize(long blocks) throws IOException {
    if (blocks > blockCount()) {
      throw new DeltaleafException.NoSpace("the device has no free blocks left");
    }
  }

  /**
   * A write of blocks that will soon be written again. Until the next flush they may stay in a
   * cache that outlives the process. {@link Options#surviveProcessDeath} uses it.
   */
  default void writeBuffered(long block, byte[] data) throws IOException {
    write(block, data);
  }

  /** A trim of fewer blocks has no effect, so the store writes zeros instead. It is asked once. */
  default long shortestTrim() {
    return 1;
  }

  /** For {@link Stats#ioPath}. It is asked once. */
  default String ioPath() {
    return "custom device";
  }

  /** For {@link Stats#fileSystemNote}. It is asked once. */
  default String fileSystemNote() {
    return "";
  }
}
