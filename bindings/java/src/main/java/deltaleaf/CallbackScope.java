package deltaleaf;

/**
 * Tells whether this thread is inside a callback. The store holds locks there, so a call that the
 * callback must not make would wait for ever, and is refused instead.
 */
final class CallbackScope {
  /** What a call does, or the most that a thread may do. */
  enum Access {
    NONE,
    READ,
    WRITE,
    CLOSE
  }

  private static final ThreadLocal<Access> ALLOWED = ThreadLocal.withInitial(() -> Access.CLOSE);

  private CallbackScope() {}

  /** Limits this thread, and gives the former limit, which the caller must put back. */
  static Access allow(Access most) {
    Access before = ALLOWED.get();
    ALLOWED.set(most);
    return before;
  }

  static void check(Access wanted) {
    Access allowed = ALLOWED.get();
    if (wanted.compareTo(allowed) > 0) {
      throw new DeltaleafException.Locked(
          switch (allowed) {
            case NONE -> "a merge operator, clock, device or backup's stream must not use a store";
            case READ -> "a progress listener may only read; throw there to end the work";
            default -> "an event handler must not close or refresh a store";
          });
    }
  }
}
