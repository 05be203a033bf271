package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackupStreamTest extends BackupFixture {
  private interface Step {
    void run() throws IOException;
  }

  private CompletableFuture<Void> closing;

  @BeforeEach
  void fillStore() {
    fill(500);
    fillMegabytes();
  }

  @Test
  void aStreamRestoresTheStoreAndTellsItsProgress() throws IOException {
    db.put(db.createTree("named"), bytes("a"), new byte[3 << 20]);
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    List<Long> written = new ArrayList<>();
    // This buffer holds the whole backup, so nothing arrives without a flush.
    Backups.writeStream(
        db, new BufferedOutputStream(stream, 16 << 20), (done, total) -> written.add(done));
    assertTrue(written.size() > 2 && written.get(written.size() - 1) > 6_000_000, "" + written);

    InputStream trickle =
        new FilterInputStream(new ByteArrayInputStream(stream.toByteArray())) {
          private int calls;

          @Override
          public int read(byte[] into, int start, int size) throws IOException {
            return calls++ % 2 == 0 ? 0 : super.read(into, start, Math.min(size, 1000));
          }
        };
    List<Long> totals = new ArrayList<>();
    RestoreOptions packed = RestoreOptions.DEFAULT.withCompression(Compression.LZ4);
    Backups.restoreStream(trickle, restored(), packed, (done, total) -> totals.add(total));
    assertEquals(0, totals.get(0));
    try (Db copy = Db.open(restored())) {
      assertEquals(contents(db), contents(copy));
      assertEquals(Compression.LZ4, copy.stats().compression());
    }
  }

  @Test
  void aStreamFillsADevice() throws IOException {
    try (FileDevice device = FileDevice.open(restored(), new Options())) {
      Backups.restoreStream(
          new ByteArrayInputStream(backup()), device, RestoreOptions.DEFAULT, null);
    }
    assertEquals(contents(db), contents(restored()));
  }

  @Test
  void aStreamThatIsCutOrChangedRestoresNothing() throws IOException {
    byte[] whole = backup();
    byte[] changed = whole.clone();
    changed[whole.length / 2] ^= 1;
    for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, whole.length - 1), new byte[0])) {
      assertThrows(
          DeltaleafException.Corruption.class,
          () -> Backups.restoreStream(new ByteArrayInputStream(damaged), restored()));
      assertFalse(Files.exists(restored()));
    }
  }

  @Test
  void anOutputStreamsExceptionEndsTheBackup() {
    IOException full = new IOException("the disk is full");
    int[] writes = {0};
    OutputStream failing =
        onEachWrite(
            () -> {
              if (++writes[0] >= 3) {
                throw full;
              }
            });
    assertSame(full, assertThrows(IOException.class, () -> Backups.writeStream(db, failing)));
    assertEquals(3, writes[0]);
    assertEquals(0, db.stats().openSnapshots());
    db.verify();
  }

  @Test
  void anInputStreamsExceptionLeavesThePathAsItWas() throws IOException {
    byte[] whole = backup();
    put("later");
    Map<String, String> before = contents(db);
    db.close();
    IOException reset = new IOException("the connection was reset");
    InputStream broken =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw reset;
          }
        };
    RestoreOptions replace = RestoreOptions.DEFAULT.withReplace(true);
    for (int sound : List.of(0, whole.length / 2, whole.length)) {
      InputStream in = new SequenceInputStream(new ByteArrayInputStream(whole, 0, sound), broken);
      assertSame(
          reset,
          assertThrows(IOException.class, () -> Backups.restoreStream(in, path(), replace, null)));
      assertEquals(before, contents(path()));
    }
  }

  @Test
  void anInputStreamThatClaimsTooMuchIsRefused() {
    InputStream wrong =
        new FilterInputStream(InputStream.nullInputStream()) {
          @Override
          public int read(byte[] into, int start, int size) {
            return size + 1;
          }
        };
    assertThrows(IOException.class, () -> Backups.restoreStream(wrong, restored()));
  }

  @Test
  void anExceptionFromAProgressEndsTheWork() throws IOException {
    InputStream in = new ByteArrayInputStream(backup());
    RuntimeException stop = new CancellationException();
    Progress stopping =
        (done, total) -> {
          throw stop;
        };
    List<Executable> calls =
        List.of(
            () -> Backups.writeStream(db, OutputStream.nullOutputStream(), stopping),
            () -> Backups.restoreStream(in, restored(), RestoreOptions.DEFAULT, stopping));
    calls.forEach(call -> assertSame(stop, assertThrows(RuntimeException.class, call)));
    assertTrue(in.available() > 0);
    assertFalse(Files.exists(restored()));
  }

  @Test
  void anOutputStreamCannotUseOrCloseTheStore() {
    for (Step refused : List.<Step>of(db::close, () -> db.get(bytes("a")))) {
      assertThrows(
          DeltaleafException.Locked.class, () -> Backups.writeStream(db, onEachWrite(refused)));
    }
    db.verify();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closingFromAnotherThreadEndsAStream(boolean readOnly) {
    reopen(new Options().readOnly(readOnly));
    OutputStream out = onEachWrite(this::beginClosing);
    assertThrows(DeltaleafException.Closed.class, () -> Backups.writeStream(db, out));
    closing.join();
    assertThrows(DeltaleafException.Closed.class, this::backup);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closingFromAnotherThreadEndsABackupToAFolder(boolean readOnly) {
    reopen(new Options().readOnly(readOnly));
    assertThrows(
        DeltaleafException.Closed.class,
        () -> Backups.add(db, backups(), BackupOptions.DEFAULT, (done, total) -> beginClosing()));
    closing.join();
    assertEquals(List.of(), Backups.list(backups()));
  }

  /** Returns once the store refuses calls. The close itself cannot end before the backup does. */
  private void beginClosing() {
    if (closing == null) {
      Executor newThread = task -> new Thread(task).start();
      closing = CompletableFuture.runAsync(db::close, newThread);
      // This thread may be inside the stream, where it must not read.
      CompletableFuture.runAsync(this::awaitRefusal, newThread).join();
    }
  }

  // A get still works while a close waits, but an estimate is refused from its start.
  private void awaitRefusal() {
    assertThrows(
        DeltaleafException.Closed.class,
        () -> {
          for (int tries = 0; tries < 2000; tries++) {
            db.estimate(Tree.DEFAULT, KeyRange.ALL);
            Thread.sleep(10);
          }
        });
  }

  private byte[] backup() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Backups.writeStream(db, out);
    return out.toByteArray();
  }

  private static OutputStream onEachWrite(Step step) {
    return new OutputStream() {
      @Override
      public void write(int oneByte) throws IOException {
        step.run();
      }

      @Override
      public void write(byte[] data, int start, int size) throws IOException {
        step.run();
      }
    };
  }
}
