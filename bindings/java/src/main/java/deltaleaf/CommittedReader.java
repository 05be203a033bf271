package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** The further reads that a store and a snapshot have, and a transaction does not. */
public sealed interface CommittedReader extends StoreReader permits Db, Snapshot {
  /** The values at one moment, with null for a missing key. The device reads go out together. */
  default List<byte[]> multiGet(List<byte[]> keys) {
    return multiGet(Tree.DEFAULT, keys);
  }

  default List<byte[]> multiGet(Tree tree, List<byte[]> keys) {
    byte[][] wanted = keys.toArray(byte[][]::new);
    for (byte[] key : wanted) {
      Objects.requireNonNull(key, "key");
    }
    byte[][] values =
        self().call(Access.READ, reader -> Native.multiGet(reader, tree.id(), wanted));
    return Collections.unmodifiableList(Arrays.asList(values));
  }

  /** Throws {@link DeltaleafException.NotFound} if there is no tree of that name. */
  default Tree openTree(String name) {
    return self()
        .call(Access.READ, reader -> new Tree(Native.openTree(reader, Arguments.name(name))));
  }

  /** The named trees, sorted by their UTF-8. */
  default List<String> treeNames() {
    return Arrays.stream(self().call(Access.READ, Native::treeNames)).map(Arguments::text).toList();
  }

  private NativeObject self() {
    return (NativeObject) this;
  }
}
