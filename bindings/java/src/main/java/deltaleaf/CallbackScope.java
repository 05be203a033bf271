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
    WRITE
  }

  private static final ThreadLocal<Access> ALLOWED = ThreadLocal.withInitial(() -> Access.WRITE);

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
          allowed == Access.NONE
              ? "a merge operator, a clock or a device must not use a store"
              : "a progress listener may only read; throw an exception there to end the work");
    }
  }
}
