package deltaleaf;

/**
 * One moment of every tree. Threads may share it. It holds device space, and not memory, until it
 * and its cursors are closed.
 */
public final class Snapshot extends NativeObject implements CommittedReader {
  Snapshot(long address, Db store) {
    super(address, store, null);
  }
}
