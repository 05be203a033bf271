package deltaleaf;

import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;

/** Checks Java's values, and turns them into those that the native functions take. */
final class Arguments {
  // Java names files in this encoding, which need not be that of their contents.
  private static final Charset FILE_NAMES =
      Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

  private Arguments() {}

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String text(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  static byte[] name(String name) {
    return utf8(Objects.requireNonNull(name, "name"));
  }

  static byte[] path(Path path) {
    if (Objects.requireNonNull(path, "path").getFileSystem() != FileSystems.getDefault()) {
      throw new DeltaleafException.InvalidArgument(path.toUri() + " is not a file of this machine");
    }
    return path.toAbsolutePath().toString().getBytes(FILE_NAMES);
  }

  static long notNegative(long number, String what) {
    if (number < 0) {
      throw new DeltaleafException.InvalidArgument(
          what + " must not be negative, but is " + number);
    }
    return number;
  }

  /** Rounds up, since to the library 0 means none, and gives the most for what is too long. */
  static long millis(Duration time, String what) {
    if (Objects.requireNonNull(time, what).isNegative()) {
      throw new DeltaleafException.InvalidArgument(what + " must not be negative, but is " + time);
    }
    if (time.getSeconds() >= Long.MAX_VALUE / 1000) {
      return Long.MAX_VALUE;
    }
    return time.plusNanos(999_999).toMillis();
  }

  static void requireWritable(ByteBuffer buffer) {
    if (Objects.requireNonNull(buffer, "into").isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
  }

  /** Moves a buffer's position past what was copied of {@code size} bytes, and gives that size. */
  static int advance(ByteBuffer buffer, int size) {
    buffer.position(buffer.position() + Math.min(Math.max(size, 0), buffer.remaining()));
    return size;
  }
}
