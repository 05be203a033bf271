package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ClosingTest extends StoreFixture {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final byte[] key = bytes("key 100000");

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  @Test
  void everythingFromAClosedStoreThrows() {
    fill(10);
    Cursor cursor = db.cursor();
    cursor.first();
    Snapshot snapshot = db.snapshot();
    Transaction transaction = db.beginTransaction();
    BulkLoader loader = db.beginBulkLoad();
    loader.put(key, key);
    db.close();
    db.close();
    List<Executable> calls =
        List.of(
            () -> db.get(key),
            () -> db.put(key, key),
            db::stats,
            db::cursor,
            db::snapshot,
            db::sync,
            cursor::key,
            cursor::next,
            () -> snapshot.get(key),
            transaction::commit,
            loader::commit);
    calls.forEach(call -> assertThrows(DeltaleafException.Closed.class, call));
    List.of(cursor, snapshot, transaction, loader).forEach(NativeObject::close);
    reopen(new Options());
    assertEquals("value of key 100000", text(db.get(key)));
  }

  @Test
  void aClosedHandleThrows() {
    WriteBatch batch = new WriteBatch();
    batch.close();
    assertThrows(DeltaleafException.Closed.class, () -> db.write(batch));
    Transaction transaction = db.beginTransaction();
    try (Cursor cursor = transaction.cursor()) {
      transaction.close();
      assertThrows(DeltaleafException.Closed.class, cursor::first);
    }
  }

  @Test
  void closingAStoreEndsOtherThreadsCalls() throws Exception {
    fill(2000);
    for (int round = 0; round < 20; round++) {
      reopen(new Options().memoryBudget(1 << 20));
      Db store = db;
      closeDuring(
          store,
          () -> assertNotNull(store.get(key)),
          () -> store.put(bytes("other"), new byte[5000], WriteOptions.NO_SYNC),
          () -> assertTrue(keys(store.cursor()).size() >= 2000),
          store::verify);
    }
  }

  @Test
  void closingAHandleEndsOtherThreadsCalls() throws Exception {
    fill(100);
    for (int round = 0; round < 50; round++) {
      Snapshot snapshot = db.snapshot();
      closeDuring(snapshot, () -> assertNotNull(snapshot.get(key)), () -> keys(snapshot.cursor()));
      Cursor cursor = db.cursor();
      cursor.first();
      closeDuring(
          cursor, cursor::last, cursor::first, () -> assertEquals(19, cursor.value().length));
      WriteBatch batch = new WriteBatch();
      closeDuring(batch, () -> batch.put(key, key), batch::clear);
      Transaction transaction = db.beginTransaction();
      closeDuring(
          transaction,
          () -> transaction.put(key, key),
          () -> assertEquals(100, keys(transaction.cursor()).size()));
    }
  }

  @Test
  void aForgottenStoreClosesOnlyOnceItsCursorIsForgottenToo() throws InterruptedException {
    fill(10);
    db.close();
    Cursor cursor = Db.open(path()).beginTransaction().cursor();
    System.gc();
    Thread.sleep(50);
    assertTrue(cursor.first());
    cursor = null;
    while (!tryToOpen()) {
      System.gc();
      Thread.sleep(10);
    }
    assertEquals(10, keys(db.cursor()).size());
  }

  private boolean tryToOpen() {
    try {
      db = Db.open(path());
      return true;
    } catch (DeltaleafException.Locked stillOpen) {
      return false;
    }
  }

  /** Repeats each call on a thread of its own, closes, and expects Closed from every thread. */
  private void closeDuring(NativeObject object, Runnable... calls) throws InterruptedException {
    CountDownLatch running = new CountDownLatch(calls.length);
    List<Future<?>> outcomes = new ArrayList<>();
    for (Runnable call : calls) {
      outcomes.add(
          threads.submit(
              () -> {
                try {
                  call.run();
                } finally {
                  running.countDown();
                }
                while (!Thread.interrupted()) {
                  call.run();
                }
              }));
    }
    running.await();
    object.close();
    for (Future<?> outcome : outcomes) {
      assertInstanceOf(
          DeltaleafException.Closed.class,
          assertThrows(ExecutionException.class, outcome::get).getCause());
    }
  }
}
