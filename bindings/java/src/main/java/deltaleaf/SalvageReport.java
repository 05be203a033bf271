package deltaleaf;

import java.util.List;

/**
 * What {@link Db#salvage} saved, and what it could not.
 *
 * @param notes damage that belongs to no range of keys, such as commits lost from the WAL
 */
public record SalvageReport(long recordsCopied, List<LostRange> lost, List<String> notes) {
  /**
   * Keys that may be missing from the copy.
   *
   * @param tree empty for the default tree
   * @param end null if the range runs to the last key
   */
  public record LostRange(String tree, byte[] begin, byte[] end, String cause) {}
}
