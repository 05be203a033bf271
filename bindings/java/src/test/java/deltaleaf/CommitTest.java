package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import deltaleaf.WriteBatch.Change;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class CommitTest extends StoreFixture {
  @Test
  void aBatchAppliesInOrderAndShowsItsChanges() {
    Tree tree = db.createTree("sums", TreeOptions.DEFAULT.withMergeOperator(MergeOperator.ADD));
    try (WriteBatch batch = new WriteBatch()) {
      batch.put(Tree.DEFAULT, bytes("a"), bytes("1"), Expiry.after(Duration.ofHours(1)));
      batch.removeRange(KeyRange.of(bytes("a"), bytes("c")));
      batch.put(bytes("b"), bytes("2"));
      batch.merge(tree, bytes("n"), MergeOperator.encodeLong(3));
      batch.remove(bytes("z"));
      List<Change> changes = batch.changes();
      assertEquals(
          "[PUT, REMOVE_RANGE, PUT, MERGE, REMOVE]",
          changes.stream().map(Change::type).toList().toString());
      assertEquals(Expiry.after(Duration.ofHours(1)), changes.get(0).expiry());
      assertEquals("c", text(changes.get(1).end()));
      assertEquals(tree, changes.get(3).tree());
      assertNull(changes.get(4).value());

      batch.append(batch);
      assertEquals(10, batch.size());
      db.write(batch);
      batch.clear();
      assertEquals(0, batch.size());
    }
    assertEquals(List.of("b"), keys(db.cursor()));
    assertEquals(6, MergeOperator.decodeLong(db.get(tree, bytes("n"))));
  }

  @Test
  void aBatchWithOneBadChangeWritesNothing() {
    try (WriteBatch batch = new WriteBatch()) {
      batch.put(bytes("a"), bytes("1"));
      batch.put(new byte[2000], bytes("2"));
      assertThrows(DeltaleafException.TooLarge.class, () -> db.write(batch));
    }
    assertEquals(List.of(), keys(db.cursor()));
  }

  @Test
  void aTransactionSeesItsWritesAndUndoesToASavepoint() {
    put("a");
    try (Transaction transaction = db.beginTransaction()) {
      transaction.put(bytes("b"), bytes("kept"));
      transaction.setSavepoint();
      transaction.remove(bytes("a"));
      assertEquals(List.of("b"), keys(transaction.cursor()));
      transaction.rollbackToSavepoint();
      assertThrows(DeltaleafException.NotFound.class, transaction::releaseSavepoint);
      assertNull(db.get(bytes("b")));
      transaction.commit();
      assertThrows(DeltaleafException.Closed.class, () -> transaction.get(bytes("a")));
    }
    assertEquals(List.of("a", "b"), keys(db.cursor()));
  }

  @Test
  void closingUndoesATransactionAndALoad() {
    try (Transaction transaction = db.beginTransaction()) {
      transaction.put(bytes("a"), bytes("1"));
    }
    try (BulkLoader loader = db.beginBulkLoad()) {
      loader.put(bytes("b"), bytes("2"));
      assertThrows(DeltaleafException.Locked.class, () -> put("c"));
    }
    put("d");
    assertEquals(List.of("d"), keys(db.cursor()));
  }

  @Test
  void aLoadShowsAtItsCommit() {
    try (BulkLoader loader = db.beginBulkLoad()) {
      loader.put(loader.createTree("items"), direct("a"), direct("1"), Expiry.NEVER);
      assertEquals(List.of(), db.treeNames());
      loader.commit();
    }
    assertEquals("1", text(db.get(db.openTree("items"), bytes("a"))));
  }

  @Test
  void aLostRaceIsAConflict() {
    try (Transaction transaction = db.beginTransaction()) {
      assertNull(transaction.get(bytes("a")));
      transaction.put(bytes("b"), bytes("1"));
      put("a");
      assertEquals(
          ErrorCode.CONFLICT,
          assertThrows(DeltaleafException.Conflict.class, transaction::commit).code());
    }
    assertNull(db.get(bytes("b")));
  }
}
