package deltaleaf;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Helpers that give a store something to back up, and compare it with what comes back. */
abstract class BackupFixture extends StoreFixture {
  Path backups() {
    return folder.resolve("backups");
  }

  Path restored() {
    return folder.resolve("restored.dl");
  }

  /** Enough for several writes to a stream, and for progress before the end. */
  void fillMegabytes() {
    Random random = new Random(1);
    for (int i = 0; i < 30; i++) {
      byte[] value = new byte[100_000];
      random.nextBytes(value);
      db.put(bytes("large " + i), value, WriteOptions.NO_SYNC);
    }
  }

  /** Every record of every tree, with its expiry and a hash of its value. */
  static Map<String, String> contents(Db store) {
    Map<String, Tree> trees = new TreeMap<>(Map.of("", Tree.DEFAULT));
    store.treeNames().forEach(name -> trees.put(name, store.openTree(name)));
    Map<String, String> records = new TreeMap<>();
    trees.forEach(
        (name, tree) -> {
          try (Cursor cursor = store.cursor(tree, KeyRange.ALL)) {
            for (cursor.first(); cursor.valid(); cursor.next()) {
              records.put(
                  name + "/" + text(cursor.key()),
                  Arrays.hashCode(cursor.value()) + " until " + cursor.expiresAt());
            }
          }
        });
    return records;
  }

  static Map<String, String> contents(Path path) {
    try (Db store = Db.open(path, new Options().readOnly(true))) {
      store.verify();
      return contents(store);
    }
  }
}
