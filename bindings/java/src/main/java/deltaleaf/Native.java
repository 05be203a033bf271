package deltaleaf;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.function.Consumer;

/** The native functions. Text goes as UTF-8, and each object as the address from its handle. */
final class Native {
  static final long NO_TIME = -1;
  static final int SAME_LAYOUT = -1;

  static final int FIRST = 0;
  static final int LAST = 1;
  static final int NEXT = 2;
  static final int PREV = 3;
  static final int SEEK = 4;
  static final int SEEK_FOR_PREV = 5;

  static final int DEVICE_READ = 0;
  static final int DEVICE_WRITE = 1;
  static final int DEVICE_TRIM = 2;
  static final int DEVICE_FLUSH = 3;
  static final int DEVICE_SIZE = 4;
  static final int DEVICE_RESIZE = 5;
  static final int DEVICE_WRITE_BUFFERED = 6;
  static final int DEVICE_SHORTEST_TRIM = 7;
  static final int DEVICE_IO_PATH = 8;
  static final int DEVICE_FILE_SYSTEM_NOTE = 9;

  static {
    NativeLibrary.load();
  }

  private Native() {}

  // store.cpp

  static native byte[] version();

  static native boolean isAvailable(int compression);

  static native void release(long object);

  static native long open(byte[] path, Device device, long options);

  static native void close(long db);

  static native long snapshot(long db);

  static native long maxBatchSize(long db);

  static native int createTree(long db, byte[] name, long options);

  static native void dropTree(long db, byte[] name);

  static native byte[] mergeOperatorName(long db, int tree);

  // options.cpp

  static native long newOptions();

  static native void setOption(long options, byte[] name, long value);

  static native void setClock(long options, InstantSource clock);

  static native void setEventHandler(long options, Consumer<Event> handler);

  static native void setTreeOptions(
      long options,
      byte[] tree,
      long ttl,
      byte[] operatorName,
      MergeOperator.Function function,
      boolean isAssociative,
      int operandSize);

  // runtime.cpp

  static native long newRuntime(long memoryBudget, int threads);

  static native void setRuntime(long options, long runtime);

  // reads.cpp

  static native byte[] get(long reader, int tree, byte[] key);

  static native int getDirect(
      long reader,
      int tree,
      ByteBuffer key,
      int keyStart,
      int keySize,
      ByteBuffer into,
      int start,
      int size);

  static native byte[][] multiGet(long reader, int tree, byte[][] keys);

  static native int openTree(long reader, byte[] name);

  static native byte[][] treeNames(long reader);

  // cursor.cpp

  static native long newCursor(long reader, int tree, byte[] lower, byte[] upper);

  static native boolean move(long cursor, int move, byte[] key);

  static native byte[] current(long cursor, boolean isValue);

  static native int currentDirect(
      long cursor, boolean isValue, ByteBuffer into, int start, int size);

  static native long expiresAt(long cursor);

  // writes.cpp

  static native void change(
      long writer,
      int type,
      int tree,
      byte[] key,
      byte[] value,
      boolean sync,
      long ttl,
      long expiresAt);

  static native void changeDirect(
      long writer,
      int type,
      int tree,
      ByteBuffer key,
      int keyStart,
      int keySize,
      ByteBuffer value,
      int valueStart,
      int valueSize,
      boolean sync,
      long ttl,
      long expiresAt);

  static native void write(long db, long batch, boolean sync, long ttl, long expiresAt);

  static native void commit(long transaction, boolean sync, long ttl, long expiresAt);

  // batch.cpp

  static native long newBatch();

  static native void append(long batch, long other);

  static native void clear(long batch);

  static native long size(long batch);

  // transaction.cpp

  static native long beginTransaction(long db);

  static native void setSavepoint(long transaction);

  static native void rollbackToSavepoint(long transaction);

  static native void releaseSavepoint(long transaction);

  static native void rollback(long transaction);

  // bulk_load.cpp

  static native long beginBulkLoad(long db);

  static native int createLoadedTree(long loader, byte[] name);

  static native void commitLoad(long loader);

  // upkeep.cpp

  static native void sync(long db);

  static native void refresh(long db);

  static native void checkpoint(long db);

  static native void compact(long db, Progress progress);

  static native void shrink(long db, Progress progress);

  static native void backup(
      long db, int compression, byte[] path, Device device, Progress progress);

  // backups.cpp

  static native byte[] addBackup(
      long db, byte[] folder, boolean full, boolean adopt, Progress progress);

  static native byte[] listBackups(byte[] folder);

  static native byte[] verifyBackups(byte[] folder, long id, Progress progress);

  static native long pruneBackups(byte[] folder, long keep);

  static native long removeBackup(byte[] folder, long id);

  static native byte[] restoreBackup(
      byte[] folder,
      byte[] path,
      Device device,
      long id,
      boolean replace,
      int compression,
      Progress progress);

  static native void writeBackupStream(long db, OutputStream out, Progress progress)
      throws IOException;

  static native void restoreBackupStream(
      InputStream in,
      byte[] path,
      Device device,
      long id,
      boolean replace,
      int compression,
      Progress progress)
      throws IOException;

  // device.cpp

  static native long openFileDevice(byte[] path, long options);

  static native long useDevice(long device, int operation, long block, long count, byte[] data);

  static native byte[] deviceText(long device, int which);

  // reports.cpp

  static native byte[] stats(long db, boolean withTrees);

  static native byte[] statsAsJson(long db, boolean withTrees);

  static native byte[] statsForPrometheus(byte[][] names, long[] dbs, boolean withTrees);

  static native long quantile(long count, long[] buckets, double fraction);

  static native byte[] runtimeStats(long runtime);

  static native byte[] estimate(long db, int tree, byte[] begin, byte[] end);

  static native byte[] verify(long db, Progress progress);

  static native byte[] inspect(long db, int tree, byte[] key);

  static native byte[] salvage(byte[] store, byte[] copy, long options, Progress progress);

  static native byte[] changes(long batch);
}
