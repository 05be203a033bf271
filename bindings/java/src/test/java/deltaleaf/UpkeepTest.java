package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class UpkeepTest extends StoreFixture {
  @Test
  void everyOptionReachesTheLibrary() {
    Options options =
        new Options()
            .memoryBudget(2 << 20)
            .pageSize(8192)
            .logBlocks(3)
            .maxKeySize(4096)
            .compression(Compression.ZSTD)
            .wal(true)
            .walSize(8 << 20)
            .syncInterval(Duration.ofMillis(50))
            .reserveSize(1 << 20)
            .readOnly(false)
            .createIfMissing(true)
            .eraseDevice(false)
            .directIo(false)
            .ioUring(false)
            .flushThreads(0)
            .fileMode(0600)
            .upgradeFormat(false)
            .zeroFreedBlocks(false)
            .twigLogs(Options.TwigLogs.NEVER)
            .deltaBuffer(true);
    try (Db tuned = Db.open(folder.resolve("tuned.dl"), options)) {
      Stats stats = tuned.stats();
      assertEquals(2 << 20, stats.memory().budget());
      assertEquals(
          List.of(8192, 3, 4096), List.of(stats.pageSize(), stats.logBlocks(), stats.maxKeySize()));
      assertEquals(Compression.ZSTD, stats.compression());
      assertTrue(stats.compression().isAvailable());
      assertEquals("pread/pwrite, buffered", stats.ioPath());
    }
  }

  @Test
  void reportsDescribeTheData() {
    fill(1000);
    db.sync();
    assertEquals(1000, db.stats().commits());
    assertTrue(db.stats().written().wal() > 0);
    db.checkpoint();
    db.compact(null);
    db.shrink(null);
    assertEquals(1000, db.examine(null).records());
    assertEquals(1000, db.estimate(Tree.DEFAULT, KeyRange.ALL).keys(), 50);
    ExtentReport.Entry first =
        db.inspect(Tree.DEFAULT, bytes("key 100000")).page().entries().get(0);
    assertEquals("value of key 100000", text(first.value()));
    assertNull(first.expiresAt());
  }

  @Test
  void aBackupIsAStore() {
    fill(1000);
    db.backup(folder.resolve("copy.dl"), null);
    try (Db copy = Db.open(folder.resolve("copy.dl"), new Options().readOnly(true))) {
      assertEquals(keys(db.cursor()), keys(copy.cursor()));
    }
  }

  @Test
  void damageIsFoundAndTheRestSalvaged() throws IOException {
    fill(10_000);
    db.compact(null);
    db.checkpoint();
    long block = db.inspect(Tree.DEFAULT, bytes("key 105000")).page().block();
    db.close();
    try (RandomAccessFile file = new RandomAccessFile(path().toFile(), "rw")) {
      file.seek(block * Device.BLOCK_SIZE + 100);
      file.write(bytes("damage"));
    }
    reopen(new Options().readOnly(true));
    assertThrows(DeltaleafException.Corruption.class, db::verify);
    assertEquals(1, db.examine(null).damage().size());
    db.close();

    SalvageReport report = Db.salvage(path(), folder.resolve("saved.dl"), new Options(), null);
    assertTrue(report.recordsCopied() > 8000 && report.recordsCopied() < 10_000);
    assertTrue(text(report.lost().get(0).begin()).compareTo("key 105000") <= 0);
    assertTrue(text(report.lost().get(0).end()).compareTo("key 105000") > 0);
  }
}
