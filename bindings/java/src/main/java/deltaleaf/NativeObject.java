package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.locks.Lock;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** What every object with a native part shares: guarded calls, and closing. */
abstract class NativeObject implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final Handle handle;
  private final Cleaner.Cleanable cleanable;
  // This keeps the store from being collected, and so closed, while something from it is in use.
  private final Db store;
  private final Lock turn;

  /**
   * Takes over a native object.
   *
   * @param store where it came from, or null
   * @param turn the lock that its calls take turns on, or null if threads may share it
   */
  NativeObject(long address, Db store, Lock turn) {
    this.handle = new Handle(address, turn);
    this.cleanable = CLEANER.register(this, handle::close);
    this.store = store;
    this.turn = turn;
  }

  /** Lets go of the native object. Later calls throw, except that closing again does nothing. */
  @Override
  public void close() {
    CallbackScope.check(Access.READ);
    cleanable.clean();
  }

  final boolean isClosed() {
    return handle.isClosed();
  }

  /** The store that this reads, if any. */
  Db store() {
    return store;
  }

  final Lock turn() {
    return turn;
  }

  /** Gives the native object's address, which is good until {@link #exit}. */
  final long enter(Access access) {
    CallbackScope.check(access);
    if (store != null && store.isClosed()) {
      throw new DeltaleafException.Closed("the store is closed");
    }
    if (!handle.enter()) {
      throw new DeltaleafException.Closed("this " + getClass().getSimpleName() + " is closed");
    }
    return handle.address();
  }

  final void exit() {
    handle.exit();
    Reference.reachabilityFence(this);
  }

  final <T> T call(Access access, LongFunction<T> body) {
    long address = enter(access);
    try {
      return body.apply(address);
    } finally {
      exit();
    }
  }

  final void run(Access access, LongConsumer body) {
    long address = enter(access);
    try {
      body.accept(address);
    } finally {
      exit();
    }
  }
}
