package deltaleaf;

import java.time.Instant;
import java.util.List;

/** One leaf as it lies on the device, as the library's reports.h describes it. */
public record ExtentReport(Part page, List<Part> log, int unusedLogBlocks, List<Part> twigLog) {
  /** The page's blocks in use, or one log block. */
  public record Part(long block, long size, long usedBytes, long zeroBytes, List<Entry> entries) {}

  /**
   * One record or delta.
   *
   * @param value null for a remove and for a large value
   * @param expiresAt null if it does not expire
   */
  public record Entry(
      String tree,
      byte[] key,
      byte[] value,
      long largeValueSize,
      long operands,
      long operandBytes,
      Instant expiresAt) {}
}
