package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;
import java.util.function.Consumer;

/** The methods that native code calls. jvm.cpp finds them by name and signature. */
final class Upcalls {
  // The library's clock counts nanoseconds, which overflow soon after this, in the year 2262.
  private static final long LATEST_MILLIS = 9_000_000_000_000L;

  private Upcalls() {}

  static void fail(int code, byte[] message) {
    throw ErrorCode.of(code).exception(Arguments.text(message));
  }

  static byte[] describe(Throwable thrown) {
    return Arguments.utf8(thrown.toString());
  }

  static int codeOf(Throwable thrown) {
    return (thrown instanceof DeltaleafException.NoSpace ? ErrorCode.NO_SPACE : ErrorCode.IO)
        .number();
  }

  static byte[] merge(MergeOperator.Function function, byte[] key, byte[] value, byte[] operand) {
    Access before = CallbackScope.allow(Access.NONE);
    try {
      return Objects.requireNonNull(
          function.apply(key, value, operand), "the merged value is null");
    } finally {
      CallbackScope.allow(before);
    }
  }

  static long now(InstantSource clock) {
    Access before = CallbackScope.allow(Access.NONE);
    try {
      return Math.max(0, Math.min(clock.millis(), LATEST_MILLIS));
    } catch (RuntimeException e) {
      // No caller can be told, and the store goes on with the latest time that it has seen.
      warn("A store's clock failed", e);
      return 0;
    } finally {
      CallbackScope.allow(before);
    }
  }

  static void progress(Progress progress, long done, long total) {
    Access before = CallbackScope.allow(Access.READ);
    try {
      progress.report(done, total);
    } finally {
      CallbackScope.allow(before);
    }
  }

  static void event(Consumer<Event> handler, int kind, byte[] message, long nanos) {
    Access before = CallbackScope.allow(Access.WRITE);
    try {
      handler.accept(
          new Event(
              Event.Kind.values()[kind - 1], Arguments.text(message), Duration.ofNanos(nanos)));
    } catch (RuntimeException e) {
      warn("A store's event handler failed", e);
    } finally {
      CallbackScope.allow(before);
    }
  }

  static long device(Device device, int operation, long block, long count, byte[] data)
      throws IOException {
    Access before = CallbackScope.allow(Access.NONE);
    try {
      switch (operation) {
        case Native.DEVICE_READ -> device.read(block, data);
        case Native.DEVICE_WRITE -> device.write(block, data);
        case Native.DEVICE_TRIM -> device.trim(block, count);
        case Native.DEVICE_FLUSH -> device.flush();
        case Native.DEVICE_RESIZE -> device.resize(count);
        case Native.DEVICE_WRITE_BUFFERED -> device.writeBuffered(block, data);
        case Native.DEVICE_SHORTEST_TRIM -> {
          return Arguments.notNegative(device.shortestTrim(), "a device's shortestTrim");
        }
        default -> {
          return Arguments.notNegative(device.blockCount(), "a device's blockCount");
        }
      }
      return 0;
    } finally {
      CallbackScope.allow(before);
    }
  }

  static byte[] deviceText(Device device, int which) {
    String text = which == Native.DEVICE_IO_PATH ? device.ioPath() : device.fileSystemNote();
    return Arguments.utf8(Objects.requireNonNull(text, "a device's ioPath or fileSystemNote"));
  }

  static void write(OutputStream out, byte[] piece, int size) throws IOException {
    Access before = CallbackScope.allow(Access.NONE);
    try {
      out.write(piece, 0, size);
    } finally {
      CallbackScope.allow(before);
    }
  }

  static int read(InputStream in, byte[] piece, int size) throws IOException {
    // The library takes 0 for the end, which is what it means from readNBytes and not from read.
    int count = in.readNBytes(piece, 0, size);
    // Native code copies this many bytes into a buffer that has room for no more than it asked.
    if (count < 0 || count > size) {
      throw new IOException("the stream gave " + count + " bytes when it was asked for " + size);
    }
    return count;
  }

  private static void warn(String message, Throwable cause) {
    System.getLogger("deltaleaf").log(System.Logger.Level.WARNING, message, cause);
  }
}
