package deltaleaf;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;

/** Owns a native object, and releases it once it is closed and no call is using it. */
final class Handle {
  private static final int CLOSED = 1;
  private static final int ONE_CALL = 2;

  private final long address;
  // The calls in progress, and the CLOSED bit.
  private final AtomicInteger state = new AtomicInteger();
  // Calls take turns on it, and so does the release. It is null if threads may share the object.
  private final Lock turn;

  Handle(long address, Lock turn) {
    this.address = address;
    this.turn = turn;
  }

  long address() {
    return address;
  }

  boolean isClosed() {
    return (state.get() & CLOSED) != 0;
  }

  /** Begins a call, which must end with {@link #exit}. It gives false if the handle is closed. */
  boolean enter() {
    int seen;
    do {
      seen = state.get();
      if ((seen & CLOSED) != 0) {
        return false;
      }
    } while (!state.compareAndSet(seen, seen + ONE_CALL));
    if (turn != null) {
      turn.lock();
    }
    return true;
  }

  void exit() {
    try {
      if (state.addAndGet(-ONE_CALL) == CLOSED) {
        Native.release(address);
      }
    } finally {
      if (turn != null) {
        turn.unlock();
      }
    }
  }

  /** Closing counts as a call, so that whichever call ends last does the release. */
  void close() {
    if (enter()) {
      state.getAndUpdate(seen -> seen | CLOSED);
      exit();
    }
  }
}
