package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadWriteTest extends StoreFixture {
  @Test
  void theJarHasTheVersionOfItsLibrary() {
    assertEquals(System.getProperty("jar.version"), Db.version());
  }

  @Test
  void valuesOfEverySizeSurviveReopening() {
    Map<Integer, byte[]> written = new HashMap<>();
    for (int size : new int[] {0, 1, 511, 512, 513, 3001, 1 << 20}) {
      byte[] value = new byte[size];
      new Random(size).nextBytes(value);
      written.put(size, value);
      db.put(bytes("" + size), value);
    }
    reopen(new Options());
    written.forEach((size, value) -> assertArrayEquals(value, db.get(bytes("" + size))));
  }

  @Test
  void theEmptyKeyIsAKey() {
    assertNull(db.get(new byte[0]));
    put("");
    assertEquals("value of ", text(db.get(new byte[0])));
    db.remove(new byte[0]);
    assertNull(db.get(new byte[0]));
  }

  @Test
  void multiGetKeepsTheOrderAndMarksMissingKeys() {
    fill(2000);
    List<byte[]> keys =
        IntStream.range(0, 2001).mapToObj(i -> bytes("key " + (102_000 - i))).toList();
    List<byte[]> values = db.multiGet(keys);
    assertNull(values.get(0));
    for (int i = 1; i < keys.size(); i++) {
      assertEquals("value of " + text(keys.get(i)), text(values.get(i)));
    }
  }

  @Test
  void aRangeRemovalLeavesItsEnd() {
    put("a", "b", "c", "d", "e");
    db.removeRange(KeyRange.of(bytes("b"), bytes("d")));
    assertEquals(List.of("a", "d", "e"), keys(db.cursor()));
    db.removeRange(KeyRange.of(bytes("e"), null));
    assertEquals(List.of("a", "d"), keys(db.cursor()));
    db.removeRange(KeyRange.of(null, new byte[0]));
    assertEquals(List.of("a", "d"), keys(db.cursor()));
  }

  @Test
  void treesAreApartAndTakeAnyName() {
    String name = "bäume \0 🌳";
    Tree tree = db.createTree(name);
    db.put(tree, bytes("key"), bytes("named"));
    assertNull(db.get(bytes("key")));
    assertEquals(List.of(name), db.treeNames());
    assertEquals("named", text(db.get(db.openTree(name), bytes("key"))));
    db.dropTree(name);
    assertThrows(DeltaleafException.NotFound.class, () -> db.openTree(name));
    assertThrows(DeltaleafException.NotFound.class, () -> db.put(tree, bytes("a"), bytes("b")));
  }

  @Test
  void directBuffersGiveWhatRemainsInThem() {
    ByteBuffer key = direct("..key..").position(2).limit(5);
    db.put(Tree.DEFAULT, key, direct("-value").position(1), WriteOptions.NO_SYNC);
    assertEquals("value", text(db.get(bytes("key"))));
    assertEquals(2, key.position());

    ByteBuffer into = ByteBuffer.allocateDirect(16).position(3);
    assertEquals(5, db.get(Tree.DEFAULT, key.asReadOnlyBuffer(), into));
    assertEquals(direct("value"), into.flip().position(3));

    db.remove(Tree.DEFAULT, key);
    assertEquals(-1, db.get(Tree.DEFAULT, key, into.clear()));
    assertEquals(0, into.position());
  }

  @Test
  void aShortBufferGetsWhatFitsAndTheWholeSize() {
    db.put(Tree.DEFAULT, direct(""), direct("0123456789"), Expiry.DEFAULT);
    ByteBuffer into = direct("xxxxxx").limit(4);
    assertEquals(10, db.get(Tree.DEFAULT, direct(""), into));
    assertEquals(direct("0123xx"), into.clear());
  }

  @Test
  void longKeysNeedTheirOption() {
    byte[] key = new byte[Options.MAX_LONG_KEY_SIZE];
    assertThrows(DeltaleafException.TooLarge.class, () -> db.put(key, bytes("x")));
    try (Db wide = Db.open(folder.resolve("wide.dl"), new Options().maxKeySize(key.length))) {
      wide.put(key, bytes("x"));
      assertEquals("x", text(wide.get(key)));
    }
  }
}
