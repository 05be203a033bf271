package deltaleaf;

import deltaleaf.CallbackScope.Access;

/**
 * One memory budget and one set of threads for any number of stores. Give it to each with {@link
 * Options#runtime}. After it is closed, it lasts until its stores are closed too.
 */
public final class SharedRuntime extends NativeObject {
  public static final long MIN_MEMORY_BUDGET = 4 << 20;

  private static final int DEFAULT_THREADS = -1;

  /**
   * What a runtime uses.
   *
   * @param stores those that are open
   * @param threads those that it has started so far
   */
  public record Usage(long stores, long threads, Stats.Memory memory) {}

  /** The budget is at least 4 MiB, and should allow 32 KiB or more for each store. */
  public SharedRuntime(long memoryBudget) {
    super(create(memoryBudget, DEFAULT_THREADS), null, null);
  }

  /** The same, with a limit from 2 to 1,024 on the threads that write to devices. */
  public SharedRuntime(long memoryBudget, int threads) {
    super(create(memoryBudget, (int) Arguments.notNegative(threads, "threads")), null, null);
  }

  public Usage stats() {
    return ReportReader.read(Usage.class, call(Access.READ, Native::runtimeStats));
  }

  private static long create(long memoryBudget, int threads) {
    return Native.newRuntime(Arguments.notNegative(memoryBudget, "memoryBudget"), threads);
  }
}
