package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class BackupFolderTest extends BackupFixture {
  private static final RestoreOptions REPLACE = RestoreOptions.DEFAULT.withReplace(true);

  @Test
  void eachBackupRestoresItsOwnMoment() {
    Instant now = Instant.now().plusSeconds(60).truncatedTo(ChronoUnit.MILLIS);
    reopen(new Options().clock(InstantSource.fixed(now)));
    fill(3000);
    db.put(db.createTree("named"), bytes("a"), bytes("1"), Expiry.after(Duration.ofDays(1)));
    Map<String, String> before = contents(db);
    BackupInfo first = Backups.add(db, backups());
    db.remove(bytes("key 100007"));
    put("later");
    BackupInfo second = Backups.add(db, backups());

    assertEquals(new BackupInfo(1, now, first.bytes(), first.bytes(), ""), first);
    assertTrue(second.addedBytes() < first.bytes() / 4 && second.bytes() > second.addedBytes());
    assertEquals(List.of(first, second), Backups.list(backups()));
    assertEquals(second, Backups.restore(backups(), restored()));
    assertEquals(contents(db), contents(restored()));
    assertEquals(first, Backups.restore(backups(), restored(), REPLACE.withId(1), null));
    assertEquals(before, contents(restored()));
  }

  @Test
  void aRestoreReplacesOnlyWhenAskedAndNeverAnOpenStore() {
    put("a");
    Backups.add(db, backups());
    put("b");
    assertThrows(
        DeltaleafException.InvalidArgument.class, () -> Backups.restore(backups(), path()));
    assertThrows(
        DeltaleafException.Locked.class, () -> Backups.restore(backups(), path(), REPLACE, null));
    db.close();
    Backups.restore(backups(), path(), REPLACE.withCompression(Compression.ZSTD), null);
    reopen(new Options());
    assertEquals(List.of("a"), keys(db.cursor()));
    assertEquals(Compression.ZSTD, db.stats().compression());

    assertThrows(DeltaleafException.InvalidArgument.class, () -> Backups.add(db, backups()));
    assertEquals(2, Backups.add(db, backups(), BackupOptions.DEFAULT.withAdopt(true), null).id());
  }

  @Test
  void aRestoreFillsADevice() {
    fill(1000);
    Backups.add(db, backups());
    try (FileDevice device = FileDevice.open(restored(), new Options())) {
      assertEquals(1, Backups.restore(backups(), device, RestoreOptions.DEFAULT, null).id());
    }
    assertEquals(contents(db), contents(restored()));
  }

  @Test
  void pruningAndRemovingLeaveTheOthersWhole() {
    fill(1000);
    for (String key : List.of("a", "b", "c")) {
      put(key);
      Backups.add(db, backups());
    }
    BackupInfo full = Backups.add(db, backups(), BackupOptions.DEFAULT.withFull(true), null);
    assertEquals(full.bytes(), full.addedBytes());
    assertTrue(Backups.remove(backups(), 2) > 0);
    assertEquals(List.of(1L, 3L, 4L), ids());
    Backups.verify(backups());
    assertTrue(Backups.prune(backups(), 1) > full.bytes() / 2);
    assertEquals(List.of(4L), ids());
    Backups.restore(backups(), restored());
    assertEquals(contents(db), contents(restored()));

    assertThrows(DeltaleafException.NotFound.class, () -> Backups.remove(backups(), 2));
    assertThrows(DeltaleafException.NotFound.class, () -> Backups.examine(backups(), 2, null));
    assertThrows(DeltaleafException.NotFound.class, () -> Backups.list(folder.resolve("none")));
    List<Executable> senseless =
        List.of(
            () -> Backups.prune(backups(), 0),
            () -> Backups.prune(backups(), -1),
            () -> Backups.remove(backups(), -1),
            () -> RestoreOptions.DEFAULT.withId(-1));
    senseless.forEach(call -> assertThrows(DeltaleafException.InvalidArgument.class, call));
  }

  @Test
  void damageIsNamedAndNotRestored() throws IOException {
    fill(1000);
    Backups.add(db, backups());
    Backups.add(db, backups());
    BackupInfo full = Backups.add(db, backups(), BackupOptions.DEFAULT.withFull(true), null);
    Path file = keysOf("000001");
    byte[] stored = Files.readAllBytes(file);
    stored[stored.length / 2] ^= 1;
    Files.write(file, stored);

    BackupVerifyReport report = Backups.examine(backups(), Backups.ALL, null);
    assertEquals(3, report.backups());
    assertEquals(List.of(1L, 2L), report.damagedIds());
    assertEquals(1, report.damage().size());
    assertTrue(report.damage().get(0).contains(file.toString()), report.toString());
    assertEquals(List.of(), Backups.examine(backups(), full.id(), null).damage());
    assertThrows(DeltaleafException.Corruption.class, () -> Backups.verify(backups()));
    assertThrows(
        DeltaleafException.Corruption.class,
        () -> Backups.restore(backups(), restored(), RestoreOptions.DEFAULT.withId(2), null));
    assertFalse(Files.exists(restored()));
  }

  @Test
  void aNewBackupTellsOfAMissingFileAndDoesWithoutIt() throws IOException {
    fill(1000);
    Backups.add(db, backups());
    Files.delete(keysOf("000001"));
    assertTrue(Backups.add(db, backups()).damage().contains("missing"));
    Backups.restore(backups(), restored());
    assertEquals(contents(db), contents(restored()));
  }

  @Test
  void anExceptionFromAProgressEndsTheWork() {
    fillMegabytes();
    RuntimeException stop = new CancellationException();
    Progress stopping =
        (done, total) -> {
          throw stop;
        };
    Backups.add(db, backups());
    List<Executable> calls =
        List.of(
            () -> Backups.add(db, backups(), BackupOptions.DEFAULT.withFull(true), stopping),
            () -> Backups.examine(backups(), Backups.ALL, stopping),
            () -> Backups.restore(backups(), restored(), RestoreOptions.DEFAULT, stopping));
    calls.forEach(call -> assertSame(stop, assertThrows(RuntimeException.class, call)));
    assertEquals(List.of(1L), ids());
    assertFalse(Files.exists(restored()));
    assertEquals(2, Backups.add(db, backups()).id());
  }

  @Test
  void aProgressMayReadButNeitherCloseTheStoreNorChangeTheFolder() {
    put("a");
    Backups.add(db, backups());
    for (Runnable refused : List.<Runnable>of(db::close, () -> Backups.prune(backups(), 1))) {
      Progress progress =
          (done, total) -> {
            assertEquals("value of a", text(db.get(bytes("a"))));
            refused.run();
          };
      assertThrows(
          DeltaleafException.Locked.class,
          () -> Backups.add(db, backups(), BackupOptions.DEFAULT, progress));
    }
    assertEquals(List.of(1L), ids());
  }

  private List<Long> ids() {
    return Backups.list(backups()).stream().map(BackupInfo::id).toList();
  }

  private Path keysOf(String backup) throws IOException {
    try (Stream<Path> files = Files.list(backups().resolve(backup))) {
      return files.filter(file -> file.toString().endsWith(".keys")).findFirst().orElseThrow();
    }
  }
}
