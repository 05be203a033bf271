package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.nio.file.Path;
import java.util.Objects;

/**
 * A regular file or a block device as a {@link Device}, to restore onto or to wrap in one of your
 * own. It holds the file's lock until it is closed, so close it after the store that is on it.
 *
 * <p>A store that is opened by its path is faster, since its blocks do not pass through Java.
 */
public final class FileDevice extends NativeObject implements Device {
  // A store calls its device where no store may be used, so these calls ask for no access.
  private static final Access ANYWHERE = Access.NONE;

  private FileDevice(long address) {
    super(address, null, null);
  }

  /**
   * Opens and locks the file, and changes nothing in it. Of the options it uses readOnly,
   * createIfMissing, directIo, ioUring and fileMode.
   */
  public static FileDevice open(Path path, Options options) {
    return options.withNative(
        chosen -> new FileDevice(Native.openFileDevice(Arguments.path(path), chosen)));
  }

  @Override
  public void read(long block, byte[] into) {
    serve(Native.DEVICE_READ, block, 0, Objects.requireNonNull(into, "into"));
  }

  @Override
  public void write(long block, byte[] data) {
    serve(Native.DEVICE_WRITE, block, 0, Objects.requireNonNull(data, "data"));
  }

  @Override
  public void writeBuffered(long block, byte[] data) {
    serve(Native.DEVICE_WRITE_BUFFERED, block, 0, Objects.requireNonNull(data, "data"));
  }

  @Override
  public void trim(long block, long count) {
    serve(Native.DEVICE_TRIM, block, count, null);
  }

  @Override
  public void flush() {
    serve(Native.DEVICE_FLUSH, 0, 0, null);
  }

  @Override
  public long blockCount() {
    return serve(Native.DEVICE_SIZE, 0, 0, null);
  }

  @Override
  public void resize(long blocks) {
    serve(Native.DEVICE_RESIZE, 0, blocks, null);
  }

  @Override
  public long shortestTrim() {
    return serve(Native.DEVICE_SHORTEST_TRIM, 0, 0, null);
  }

  @Override
  public String ioPath() {
    return text(Native.DEVICE_IO_PATH);
  }

  @Override
  public String fileSystemNote() {
    return text(Native.DEVICE_FILE_SYSTEM_NOTE);
  }

  private long serve(int operation, long block, long count, byte[] data) {
    Arguments.notNegative(block, "block");
    Arguments.notNegative(count, "a count of blocks");
    return call(ANYWHERE, device -> Native.useDevice(device, operation, block, count, data));
  }

  private String text(int which) {
    return Arguments.text(call(ANYWHERE, device -> Native.deviceText(device, which)));
  }
}
