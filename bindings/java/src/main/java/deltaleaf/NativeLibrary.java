package deltaleaf;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native library that the jar carries. */
final class NativeLibrary {
  private static final String FILE = "libdeltaleaf_jni.so";

  private NativeLibrary() {}

  static void load() {
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    Path parent =
        Path.of(System.getProperty("deltaleaf.tmpdir", System.getProperty("java.io.tmpdir")));
    try (InputStream library = NativeLibrary.class.getResourceAsStream(platform + "/" + FILE)) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "This deltaleaf jar has no native library for "
                + platform
                + ". deltaleaf needs Linux, and a jar that was built on the same kind of"
                + " processor.");
      }
      loadCopy(library, parent);
    } catch (IOException e) {
      throw failure(parent, e);
    }
  }

  // The folder is the user's alone, so nobody else can swap the file. The loaded library outlives
  // its name, and so even a killed process leaves nothing behind.
  private static void loadCopy(InputStream library, Path parent) throws IOException {
    Path folder = Files.createTempDirectory(parent, "deltaleaf");
    Path copy = folder.resolve(FILE).toAbsolutePath();
    try {
      Files.copy(library, copy);
      System.load(copy.toString());
    } catch (UnsatisfiedLinkError e) {
      throw failure(parent, e);
    } finally {
      Files.deleteIfExists(copy);
      Files.delete(folder);
    }
  }

  private static UnsatisfiedLinkError failure(Path parent, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            "Cannot load deltaleaf's native library by way of "
                + parent
                + ": "
                + cause
                + ". If that folder is not writable, or allows no programs, name another with"
                + " -Ddeltaleaf.tmpdir.");
    error.initCause(cause);
    return error;
  }
}
