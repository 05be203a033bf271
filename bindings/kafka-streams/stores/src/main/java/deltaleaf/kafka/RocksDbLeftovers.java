package deltaleaf.kafka;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an earlier run on RocksDB may have left in a task's folder. It is never deleted. */
final class RocksDbLeftovers {
  private static final Logger LOG = LoggerFactory.getLogger(RocksDbLeftovers.class);

  // It is null once the store has had a commit.
  private Path offsetsFile;

  RocksDbLeftovers(Path taskFolder, String store) {
    Path file = taskFolder.resolve(".checkpoint");
    offsetsFile = Files.exists(file) ? file : null;
    for (Path folder :
        List.of(taskFolder.resolve("rocksdb").resolve(store), taskFolder.resolve(store))) {
      if (Files.isDirectory(folder) && !store.equals("deltaleaf")) {
        LOG.warn(
            "Store {} does not read RocksDB's state in {}. Only what its changelog holds is"
                + " restored. Delete that folder once you no longer need it.",
            store,
            folder);
      }
    }
  }

  /**
   * Tells whether this commit only hands over the offsets that older releases of Streams kept in a
   * file. Those belong to RocksDB's data, and a store that took them would skip its restore.
   * Streams deletes the file right after that commit.
   */
  boolean areBeingMigrated() {
    Path file = offsetsFile;
    offsetsFile = null;
    return file != null && Files.exists(file);
  }
}
