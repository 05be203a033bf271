package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.NoSuchElementException;
import org.junit.jupiter.api.Test;

class CursorTest extends StoreFixture {
  @Test
  void movesBothWaysWithinItsRange() {
    put("a", "b", "d", "f");
    try (Cursor cursor = db.cursor(KeyRange.of(bytes("b"), bytes("f")))) {
      assertFalse(cursor.valid());
      assertTrue(cursor.last());
      assertEquals("value of d", text(cursor.value()));
      assertTrue(cursor.prev());
      assertEquals("b", text(cursor.key()));
      assertFalse(cursor.prev());
      assertTrue(cursor.seek(bytes("c")));
      assertEquals("d", text(cursor.key()));
      assertTrue(cursor.seekForPrev(bytes("c")));
      assertEquals("b", text(cursor.key()));
      assertFalse(cursor.seek(bytes("e")));
      assertThrows(NoSuchElementException.class, cursor::key);
    }
  }

  @Test
  void aPrefixMayEndInTheHighestByte() {
    byte[][] keys = {{1}, {1, -1}, {1, -1, 7}, {2}, {-1}, {-1, -1}};
    for (byte[] key : keys) {
      db.put(key, key, WriteOptions.NO_SYNC);
    }
    assertEquals(2, keys(db.cursor(KeyRange.prefix(new byte[] {1, -1}))).size());
    assertEquals(2, keys(db.cursor(KeyRange.prefix(new byte[] {-1}))).size());
    assertEquals(6, keys(db.cursor(KeyRange.prefix(new byte[0]))).size());
  }

  @Test
  void copiesIntoDirectBuffers() {
    put("a");
    ByteBuffer into = ByteBuffer.allocateDirect(32);
    try (Cursor cursor = db.cursor()) {
      cursor.first();
      assertEquals(1, cursor.key(into));
      assertEquals(10, cursor.value(into));
    }
    assertEquals(direct("avalue of a"), into.flip());
  }

  @Test
  void outlivesItsSnapshotAndKeepsItsMoment() {
    put("a");
    Cursor cursor;
    try (Snapshot snapshot = db.snapshot()) {
      put("b");
      db.createTree("later");
      assertNull(snapshot.get(bytes("b")));
      assertNull(snapshot.multiGet(List.of(bytes("b"))).get(0));
      assertEquals(List.of(), snapshot.treeNames());
      cursor = snapshot.cursor();
    }
    assertEquals(List.of("a"), keys(cursor));
    assertEquals(0, db.stats().openSnapshots());
  }
}
