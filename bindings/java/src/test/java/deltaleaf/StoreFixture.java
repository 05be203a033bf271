package deltaleaf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** An open store in a folder of its own, and helpers that let tests speak in strings. */
abstract class StoreFixture {
  @TempDir Path folder;
  Db db;

  @BeforeEach
  void openStore() {
    db = Db.open(path());
  }

  @AfterEach
  void closeStore() {
    db.close();
  }

  Path path() {
    return folder.resolve("test.dl");
  }

  void reopen(Options options) {
    db.close();
    db = Db.open(path(), options);
  }

  void put(String... keys) {
    for (String key : keys) {
      db.put(bytes(key), bytes("value of " + key), WriteOptions.NO_SYNC);
    }
  }

  void fill(int count) {
    put(IntStream.range(0, count).mapToObj(i -> "key " + (100_000 + i)).toArray(String[]::new));
  }

  static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  static ByteBuffer direct(String text) {
    return ByteBuffer.allocateDirect(bytes(text).length).put(bytes(text)).flip();
  }

  /** Walks the cursor, and closes it. */
  static List<String> keys(Cursor cursor) {
    try (cursor) {
      List<String> keys = new ArrayList<>();
      for (cursor.first(); cursor.valid(); cursor.next()) {
        keys.add(text(cursor.key()));
      }
      return keys;
    }
  }
}
