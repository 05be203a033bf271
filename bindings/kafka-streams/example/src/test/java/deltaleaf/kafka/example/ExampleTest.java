package deltaleaf.kafka.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExampleTest {
  @Test
  void printsEachMinutesCounts(@TempDir Path folder) throws Exception {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    Example.run(folder, new PrintStream(printed, true, StandardCharsets.UTF_8));
    String output = printed.toString(StandardCharsets.UTF_8);
    for (String count : List.of("/      3000 clicks", "/docs  2000 clicks", "/blog  1000 clicks")) {
      assertEquals(3, output.lines().filter(line -> line.endsWith(count)).count(), output);
    }
    assertTrue(output.contains("open-stores = 4"), output);
  }
}
