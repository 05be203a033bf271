package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class CallbackTest extends StoreFixture {
  private static final MergeOperator JOIN =
      MergeOperator.of(
          "join",
          (key, value, operand) ->
              bytes((value == null ? text(key) : text(value)) + "," + text(operand)));

  @Test
  void theBuiltInOperatorsAreTheLibrarys() {
    Map<MergeOperator, Long> expected =
        Map.of(MergeOperator.ADD, 4L, MergeOperator.MIN, -3L, MergeOperator.MAX, 7L);
    expected.forEach(
        (operator, result) -> {
          Tree tree =
              db.createTree(
                  "of " + operator.name(), TreeOptions.DEFAULT.withMergeOperator(operator));
          db.merge(tree, bytes("n"), MergeOperator.encodeLong(7));
          db.merge(tree, bytes("n"), MergeOperator.encodeLong(-3), WriteOptions.NO_SYNC);
          assertEquals(result, MergeOperator.decodeLong(db.get(tree, bytes("n"))));
          assertEquals(operator.name(), db.mergeOperatorName(tree));
        });
    reopen(new Options().mergeOperator(MergeOperator.APPEND));
    db.merge(bytes("s"), bytes("a"));
    db.merge(Tree.DEFAULT, direct("s"), direct("b"), WriteOptions.SYNC);
    assertEquals("ab", text(db.get(bytes("s"))));
  }

  @Test
  void aJavaOperatorRunsOnTheStoresThreadsWhichEndWithIt() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    MergeOperator noting =
        MergeOperator.of(
            "join",
            (key, value, operand) -> {
              threads.add(Thread.currentThread());
              return JOIN.function().apply(key, value, operand);
            });
    reopen(
        new Options()
            .memoryBudget(1 << 20)
            .logBlocks(0)
            .tree("lists", TreeOptions.DEFAULT.withMergeOperator(noting)));
    Tree lists = db.createTree("lists");
    for (int i = 0; i < 60_000; i++) {
      db.merge(lists, bytes("k" + i % 20_000), bytes("" + i), WriteOptions.NO_SYNC);
    }
    assertEquals("k5,5,20005,40005", text(db.get(lists, bytes("k5"))));
    db.close();
    threads.remove(Thread.currentThread());
    assertFalse(threads.isEmpty());
    threads.forEach(thread -> assertFalse(thread.isAlive()));
  }

  @Test
  void aFailingOperatorLosesNothing() {
    reopen(
        new Options()
            .mergeOperator(
                MergeOperator.of(
                    "join",
                    (key, value, operand) -> {
                      throw new IllegalStateException("not today");
                    })));
    db.merge(bytes("k"), bytes("a"));
    assertMergeFails("not today");
    try (Cursor cursor = db.cursor()) {
      assertThrows(
          DeltaleafException.MergeFailed.class,
          () -> {
            cursor.first();
            cursor.value();
          });
    }
    reopen(new Options().mergeOperator(MergeOperator.of("join", (key, value, operand) -> null)));
    assertMergeFails("the merged value is null");
    reopen(
        new Options()
            .mergeOperator(MergeOperator.of("join", (key, value, operand) -> db.get(key))));
    assertMergeFails("must not use a store");
    reopen(new Options().mergeOperator(JOIN));
    assertEquals("k,a", text(db.get(bytes("k"))));
  }

  @Test
  void recordsExpireByTheGivenClock() {
    AtomicLong now = new AtomicLong(1_000_000);
    reopen(new Options().clock(() -> Instant.ofEpochMilli(now.get())).ttl(Duration.ofSeconds(10)));
    put("default");
    db.put(Tree.DEFAULT, bytes("nano"), bytes(""), Expiry.after(Duration.ofNanos(1)));
    db.put(Tree.DEFAULT, bytes("never"), bytes(""), Expiry.NEVER);
    db.put(Tree.DEFAULT, bytes("past"), bytes(""), Expiry.at(Instant.MIN));
    db.put(Tree.DEFAULT, bytes("remote"), bytes(""), Expiry.at(Instant.MAX));
    db.put(
        bytes("at"),
        bytes(""),
        WriteOptions.NO_SYNC.withExpiry(Expiry.at(Instant.ofEpochMilli(1_005_000))));
    try (Cursor cursor = db.cursor()) {
      cursor.first();
      assertEquals(Instant.ofEpochMilli(1_005_000), cursor.expiresAt());
      cursor.seek(bytes("never"));
      assertNull(cursor.expiresAt());
    }
    now.addAndGet(6_000);
    assertEquals(List.of("default", "never", "remote"), keys(db.cursor()));
    now.addAndGet(6_000);
    assertEquals(List.of("never", "remote"), keys(db.cursor()));
  }

  @Test
  void anExceptionFromAProgressListenerEndsTheWork() {
    fill(5000);
    Path copy = folder.resolve("copy.dl");
    RuntimeException stop = new IllegalStateException();
    assertSame(
        stop,
        assertThrows(
            IllegalStateException.class,
            () ->
                db.backup(
                    copy,
                    (done, total) -> {
                      throw stop;
                    })));
    assertFalse(Files.exists(copy));
    db.verify();
  }

  @Test
  void aProgressListenerMayOnlyRead() {
    fill(5000);
    AtomicInteger calls = new AtomicInteger();
    db.compact(
        (done, total) -> {
          assertNotNull(db.get(bytes("key 100000")));
          assertThrows(DeltaleafException.Locked.class, () -> put("a"));
          assertThrows(DeltaleafException.Locked.class, db::close);
          calls.incrementAndGet();
        });
    assertTrue(calls.get() > 0);
    put("a");
  }

  private void assertMergeFails(String reason) {
    String message =
        assertThrows(DeltaleafException.MergeFailed.class, () -> db.get(bytes("k"))).getMessage();
    assertTrue(message.contains(reason), message);
  }
}
