package deltaleaf;

import deltaleaf.CallbackScope.Access;
import deltaleaf.WriteBatch.Change.Type;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongFunction;

/**
 * An ordered key-value store in one file or device. Keys and values are any bytes, and keys sort as
 * unsigned bytes. Threads may share it.
 *
 * <p>Where a method takes a {@link Progress}, that may be null.
 */
public final class Db extends NativeObject implements CommittedReader, StoreWriter {
  public static final int MAX_VALUE_SIZE = 1 << 30;

  /** In bytes of UTF-8. */
  public static final int MAX_TREE_NAME_SIZE = 511;

  private Db(long address) {
    super(address, null, null);
  }

  /** Opens or creates a store, and recovers it after a crash. */
  public static Db open(Path path) {
    return open(path, new Options());
  }

  public static Db open(Path path, Options options) {
    return options.withNative(chosen -> new Db(Native.open(Arguments.path(path), null, chosen)));
  }

  public static Db open(Device device, Options options) {
    Objects.requireNonNull(device, "device");
    return options.withNative(chosen -> new Db(Native.open(null, device, chosen)));
  }

  /** Copies all that is readable from a damaged store, which must not be open, to a new one. */
  public static SalvageReport salvage(Path store, Path copy, Options options, Progress progress) {
    return ReportReader.read(
        SalvageReport.class,
        options.withNative(
            chosen ->
                Native.salvage(Arguments.path(store), Arguments.path(copy), chosen, progress)));
  }

  /** The native library's version, such as "1.1.0". */
  public static String version() {
    return Arguments.text(Native.version());
  }

  public void put(byte[] key, byte[] value, WriteOptions options) {
    put(Tree.DEFAULT, key, value, options);
  }

  public void put(Tree tree, byte[] key, byte[] value, WriteOptions options) {
    Changes.make(this, Type.PUT, tree, key, value, options.sync(), options.expiry());
  }

  public void put(Tree tree, ByteBuffer key, ByteBuffer value, WriteOptions options) {
    Changes.make(this, Type.PUT, tree, key, value, options.sync(), options.expiry());
  }

  public void merge(Tree tree, byte[] key, byte[] operand, WriteOptions options) {
    Changes.make(this, Type.MERGE, tree, key, operand, options.sync(), options.expiry());
  }

  public void merge(Tree tree, ByteBuffer key, ByteBuffer operand, WriteOptions options) {
    Changes.make(this, Type.MERGE, tree, key, operand, options.sync(), options.expiry());
  }

  public void remove(Tree tree, byte[] key, WriteOptions options) {
    Changes.make(this, Type.REMOVE, tree, key, null, options.sync(), Expiry.DEFAULT);
  }

  public void remove(Tree tree, ByteBuffer key, WriteOptions options) {
    Changes.make(this, Type.REMOVE, tree, key, null, options.sync(), Expiry.DEFAULT);
  }

  /** Applies the batch, all or nothing, across trees too. */
  public void write(WriteBatch batch) {
    write(batch, WriteOptions.SYNC);
  }

  public void write(WriteBatch batch, WriteOptions options) {
    long ttl = options.expiry().ttlMillis();
    long expiresAt = options.expiry().expiresAtMillis();
    run(
        Access.WRITE,
        db ->
            batch.run(
                Access.READ, changes -> Native.write(db, changes, options.sync(), ttl, expiresAt)));
  }

  /** A larger commit goes straight to the leaves, while other writers wait. */
  public long maxBatchSize() {
    return call(Access.READ, Native::maxBatchSize);
  }

  public Snapshot snapshot() {
    return call(Access.READ, db -> new Snapshot(Native.snapshot(db), this));
  }

  public Transaction beginTransaction() {
    return call(Access.READ, db -> new Transaction(Native.beginTransaction(db), this));
  }

  public BulkLoader beginBulkLoad() {
    return call(Access.WRITE, db -> new BulkLoader(Native.beginBulkLoad(db), this));
  }

  /** About how much a range holds. It reads no leaf. */
  public Estimate estimate(Tree tree, KeyRange range) {
    return report(Estimate.class, db -> Native.estimate(db, tree.id(), range.begin(), range.end()));
  }

  /** Opens the tree, and first creates it, durably, if it is missing. */
  public Tree createTree(String name) {
    return call(Access.WRITE, db -> new Tree(Native.createTree(db, Arguments.name(name), 0)));
  }

  /** The same, with options that take the place of those from {@link Options#tree}. */
  public Tree createTree(String name, TreeOptions options) {
    Options carrier = new Options().defaultTree(options);
    return call(
        Access.WRITE,
        db ->
            carrier.withNative(
                chosen -> new Tree(Native.createTree(db, Arguments.name(name), chosen))));
  }

  /** Removes the tree and its keys, atomically and durably. */
  public void dropTree(String name) {
    run(Access.WRITE, db -> Native.dropTree(db, Arguments.name(name)));
  }

  /** The name of the operator that the tree has recorded. It is empty before its first merge. */
  public String mergeOperatorName(Tree tree) {
    return Arguments.text(call(Access.READ, db -> Native.mergeOperatorName(db, tree.id())));
  }

  /** Makes every earlier commit durable. With the WAL off, this is a checkpoint. */
  public void sync() {
    run(Access.WRITE, Native::sync);
  }

  /** Moves a read-only store on to every commit synced so far. Open cursors keep their moments. */
  public void refresh() {
    run(Access.CLOSE, Native::refresh);
  }

  /** Writes every earlier commit to its leaf. The store takes those that it needs by itself. */
  public void checkpoint() {
    run(Access.WRITE, Native::checkpoint);
  }

  /** Folds each leaf's log into its page, so that a read from the device takes one block. */
  public void compact(Progress progress) {
    run(Access.WRITE, db -> Native.compact(db, progress));
  }

  /** Moves data to the front of the file, and cuts off the rest. Writers wait meanwhile. */
  public void shrink(Progress progress) {
    run(Access.WRITE, db -> Native.shrink(db, progress));
  }

  /** Writes one moment to a new store, while writers go on. It refuses a path that exists. */
  public void backup(Path copy, Progress progress) {
    backUp(Native.SAME_LAYOUT, Arguments.path(copy), null, progress);
  }

  /** The same, onto a blank device. */
  public void backup(Device copy, Progress progress) {
    backUp(Native.SAME_LAYOUT, null, Objects.requireNonNull(copy, "copy"), progress);
  }

  /** A backup that has this layout in place of the store's own. */
  public void backupAs(Compression layout, Path copy, Progress progress) {
    backUp(layout.ordinal(), Arguments.path(copy), null, progress);
  }

  public void backupAs(Compression layout, Device copy, Progress progress) {
    backUp(layout.ordinal(), null, Objects.requireNonNull(copy, "copy"), progress);
  }

  /** Reads the whole store, and checks it. Damage throws {@link DeltaleafException.Corruption}. */
  public void verify() {
    VerifyReport report = examine(null);
    if (!report.damage().isEmpty()) {
      throw new DeltaleafException.Corruption(report.damage().get(0));
    }
  }

  /** The same check, which lists all the damage that it finds, and does not throw for it. */
  public VerifyReport examine(Progress progress) {
    return ReportReader.read(
        VerifyReport.class, call(Access.WRITE, db -> Native.verify(db, progress)));
  }

  /** The extent that the key belongs to, without pending deltas. */
  public ExtentReport inspect(Tree tree, byte[] key) {
    Objects.requireNonNull(key, "key");
    return report(ExtentReport.class, db -> Native.inspect(db, tree.id(), key));
  }

  public Stats stats() {
    return report(Stats.class, db -> Native.stats(db, false));
  }

  /** The same with the size of each tree, for which it may read a few inner nodes. */
  public Stats statsWithTrees() {
    return report(Stats.class, db -> Native.stats(db, true));
  }

  /** One object on one line. */
  public String statsAsJson() {
    return statsAsJson(false);
  }

  /** The same, of {@link #statsWithTrees} if you ask for that. */
  public String statsAsJson(boolean withTrees) {
    return Arguments.text(call(Access.READ, db -> Native.statsAsJson(db, withTrees)));
  }

  /** The stats in Prometheus's text format, with each store's name as the label {@code store}. */
  public static String statsForPrometheus(Map<String, Db> stores) {
    return statsForPrometheus(stores, false);
  }

  /** The same, of {@link #statsWithTrees} if you ask for that. */
  public static String statsForPrometheus(Map<String, Db> stores, boolean withTrees) {
    List<Map.Entry<String, Db>> named = List.copyOf(new TreeMap<>(stores).entrySet());
    byte[][] names = new byte[named.size()][];
    long[] addresses = new long[named.size()];
    int entered = 0;
    try {
      while (entered < named.size()) {
        names[entered] = Arguments.name(named.get(entered).getKey());
        addresses[entered] = named.get(entered).getValue().enter(Access.READ);
        entered++;
      }
      return Arguments.text(Native.statsForPrometheus(names, addresses, withTrees));
    } finally {
      named.subList(0, entered).forEach(store -> store.getValue().exit());
    }
  }

  /**
   * Takes a last checkpoint, and lets go of the file even if that fails. A call that another thread
   * is in either finishes or throws {@link DeltaleafException.Closed}, as all later calls do.
   */
  @Override
  public void close() {
    CallbackScope.check(Access.CLOSE);
    try {
      run(Access.CLOSE, Native::close);
    } catch (DeltaleafException.Closed ignored) {
      // Closing twice does nothing.
    } finally {
      super.close();
    }
  }

  @Override
  Db store() {
    return this;
  }

  private void backUp(int layout, byte[] path, Device device, Progress progress) {
    run(Access.WRITE, db -> Native.backup(db, layout, path, device, progress));
  }

  private <R extends Record> R report(Class<R> type, LongFunction<byte[]> source) {
    return ReportReader.read(type, call(Access.READ, source));
  }
}
