package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.RandomAccessFile;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class OperationsTest extends StoreFixture {
  @Test
  void storesShareARuntimeThatOutlivesItsHandle() {
    Options options;
    Db other;
    try (SharedRuntime runtime = new SharedRuntime(8 << 20, 2)) {
      options = new Options().runtime(runtime);
      reopen(options);
      other = Db.open(folder.resolve("other.dl"), options);
      assertEquals(2, runtime.stats().stores());
      assertEquals(8 << 20, runtime.stats().memory().budget());
    }
    other.close();
    fill(1000);
    assertEquals(8 << 20, db.stats().memory().budget());
    assertThrows(
        DeltaleafException.Closed.class, () -> Db.open(folder.resolve("late.dl"), options));
    assertThrows(DeltaleafException.InvalidArgument.class, () -> new SharedRuntime(1000));
  }

  @Test
  void aReaderFollowsTheWriterWhenItRefreshes() {
    db.put(bytes("a"), bytes("1"));
    try (Db reader = Db.open(path(), new Options().readOnly(true))) {
      db.put(bytes("b"), bytes("2"));
      assertEquals(List.of("a"), keys(reader.cursor()));
      reader.refresh();
      assertEquals(List.of("a", "b"), keys(reader.cursor()));
    }
  }

  @Test
  void statsComeAsRecordsAndAsText() {
    reopen(new Options().surviveProcessDeath(true));
    db.put(db.createTree("named"), bytes("a"), bytes("1"));
    put("b", "c");
    Histogram commits = db.stats().latency().commit();
    assertEquals(2, commits.count());
    assertEquals(2, commits.buckets().stream().mapToLong(count -> count).sum());
    assertTrue(commits.median().toNanos() > 0 && commits.total().toSeconds() < 60);
    assertEquals(commits.median(), commits.quantile(0.5));
    assertEquals(commits.percentile99(), commits.quantile(0.99));
    int slowest = Histogram.BUCKETS - 1;
    while (commits.buckets().get(slowest) == 0) {
      slowest--;
    }
    assertEquals(Histogram.upperBound(slowest), commits.quantile(1));
    assertEquals("named", db.statsWithTrees().trees().get(1).name());
    assertTrue(db.statsAsJson().contains("\"commits\":" + db.stats().commits()));
    String text = Db.statsForPrometheus(Map.of("orders", db));
    assertTrue(text.contains("store=\"orders\""), text);
    assertFalse(text.contains("tree=\"named\"") || db.statsAsJson().contains("\"named\""));
    assertTrue(Db.statsForPrometheus(Map.of("orders", db), true).contains("tree=\"named\""));
    assertTrue(db.statsAsJson(true).contains("\"named\""));
  }

  @Test
  void aHandlerHearsOfDamageAndCannotCloseTheStore() throws Exception {
    fill(5000);
    db.checkpoint();
    long block = db.inspect(Tree.DEFAULT, bytes("key 102000")).page().block();
    db.close();
    try (RandomAccessFile file = new RandomAccessFile(path().toFile(), "rw")) {
      file.seek(block * Device.BLOCK_SIZE + 100);
      file.write(bytes("damage"));
    }
    CompletableFuture<Event> heard = new CompletableFuture<>();
    reopen(
        new Options()
            .onEvent(
                event -> {
                  try {
                    db.close();
                  } catch (DeltaleafException.Locked refused) {
                    heard.complete(event);
                  }
                }));
    assertThrows(DeltaleafException.Corruption.class, () -> keys(db.cursor()));
    assertEquals(Event.Kind.DAMAGE, heard.get(1, TimeUnit.MINUTES).kind());
  }
}
