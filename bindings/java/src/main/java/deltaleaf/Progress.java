package deltaleaf;

/**
 * Hears of long work now and then, on the caller's thread. It may read, but must not write to a
 * store or close one. An exception from it ends the work, and reaches the caller.
 */
@FunctionalInterface
public interface Progress {
  /** The total is an estimate. */
  void report(long doneBytes, long totalBytes);
}
