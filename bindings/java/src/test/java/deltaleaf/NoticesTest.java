package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NoticesTest {
  @Test
  void ourLicenceIsPacked() throws Exception {
    assertTrue(packed("LICENSE").contains("Apache License"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"liburing", "libxxhash", "libzstd", "liblz4"})
  void aDependencysNoticeIsPacked(String library) throws Exception {
    Path notice = Path.of("/usr/share/doc", library + "-dev", "copyright");
    assumeTrue(Files.exists(notice), "this system has no notice to copy");
    assertEquals(Files.readString(notice), packed("licenses/" + library + ".txt"));
  }

  // Other jars on the class path have files of these names, so this looks beside our classes.
  private static String packed(String name) throws IOException, URISyntaxException {
    Path classes = Path.of(Db.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    return Files.readString(classes.resolve("META-INF").resolve(name));
  }
}
