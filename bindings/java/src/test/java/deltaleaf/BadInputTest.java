package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class BadInputTest extends StoreFixture {
  private final byte[] key = bytes("key");

  @Test
  void nullIsRefusedEverywhere() {
    try (Cursor cursor = db.cursor();
        WriteBatch batch = new WriteBatch()) {
      List<Executable> calls =
          List.of(
              () -> db.get(null),
              () -> db.get(null, key),
              () -> db.get(Tree.DEFAULT, null, direct("")),
              () -> db.get(Tree.DEFAULT, direct(""), null),
              () -> db.multiGet(Arrays.asList(key, null)),
              () -> db.put(null, key),
              () -> db.put(key, null),
              () -> db.put(Tree.DEFAULT, direct(""), null, Expiry.DEFAULT),
              () -> db.merge(key, null),
              () -> db.remove(null),
              () -> db.removeRange(null),
              () -> db.write(null),
              () -> db.cursor(null),
              () -> db.createTree(null),
              () -> db.createTree("a", null),
              () -> db.inspect(Tree.DEFAULT, null),
              () -> db.backup((Path) null, null),
              () -> db.backup((Device) null, null),
              () -> Backups.add(null, folder),
              () -> Backups.add(db, folder, null, null),
              () -> Backups.list(null),
              () -> Backups.restore(folder, (Device) null, RestoreOptions.DEFAULT, null),
              () -> Backups.writeStream(db, null),
              () -> Backups.restoreStream(null, path()),
              () -> Db.open(null),
              () -> Db.open(path(), null),
              () -> cursor.seek(null),
              () -> batch.append(null));
      calls.forEach(call -> assertThrows(NullPointerException.class, call));
    }
    assertEquals(0, db.stats().commits());
  }

  @Test
  void buffersMustBeDirectAndThoseToFillWritable() {
    assertThrows(
        DeltaleafException.InvalidArgument.class,
        () -> db.get(Tree.DEFAULT, ByteBuffer.wrap(key), direct("")));
    assertThrows(
        DeltaleafException.InvalidArgument.class,
        () -> db.put(Tree.DEFAULT, direct(""), ByteBuffer.wrap(key), Expiry.DEFAULT));
    assertThrows(
        ReadOnlyBufferException.class,
        () -> db.get(Tree.DEFAULT, direct(""), direct("").asReadOnlyBuffer()));
  }

  @Test
  void senselessArgumentsAreNamed() {
    Path other = folder.resolve("other.dl");
    Map<String, Executable> calls =
        Map.of(
            "memoryBudget", () -> new Options().memoryBudget(-1),
            "page_size", () -> Db.open(other, new Options().pageSize(1000)),
            "ttl", () -> Expiry.after(Duration.ofSeconds(-1)),
            "8 bytes", () -> MergeOperator.decodeLong(key),
            "operator", () -> db.merge(key, key));
    calls.forEach(
        (word, call) -> {
          String message =
              assertThrows(DeltaleafException.InvalidArgument.class, call).getMessage();
          assertTrue(message.contains(word), message);
        });
    assertThrows(DeltaleafException.NotFound.class, () -> db.put(new Tree(-7), key, key));
  }

  @Test
  void theLimitsAreTheLibrarys() {
    Map<Long, LongConsumer> greatest =
        Map.of(
            (long) Options.MAX_KEY_SIZE, size -> db.put(new byte[(int) size], key),
            (long) Db.MAX_TREE_NAME_SIZE, size -> db.createTree("n".repeat((int) size)),
            (long) Options.MAX_LONG_LOG_BLOCKS,
                count -> create(new Options().logBlocks((int) count)));
    greatest.forEach(
        (limit, use) -> {
          use.accept(limit);
          assertThrows(DeltaleafException.class, () -> use.accept(limit + 1));
        });
    Map<Long, LongConsumer> least =
        Map.of(
            Options.MIN_MEMORY_BUDGET, budget -> create(new Options().memoryBudget(budget)),
            SharedRuntime.MIN_MEMORY_BUDGET, budget -> new SharedRuntime(budget).close());
    least.forEach(
        (limit, use) -> {
          use.accept(limit);
          assertThrows(DeltaleafException.class, () -> use.accept(limit - 1));
        });
  }

  private void create(Options options) {
    Db.open(folder.resolve(UUID.randomUUID() + ".dl"), options).close();
  }

  @Test
  void eachFailureToOpenHasItsException() throws IOException {
    Path letter = Files.writeString(folder.resolve("letter.txt"), "Dear Ada,".repeat(1000));
    assertThrows(DeltaleafException.NotAStore.class, () -> Db.open(letter));
    assertThrows(DeltaleafException.Locked.class, () -> Db.open(path()));
    assertThrows(
        DeltaleafException.NotFound.class,
        () -> Db.open(folder.resolve("missing.dl"), new Options().createIfMissing(false)));
    reopen(new Options().readOnly(true));
    assertThrows(DeltaleafException.ReadOnly.class, () -> put("a"));
  }
}
