package deltaleaf;

import java.time.Duration;
import java.util.Objects;

/** What holds for one tree while the store is open. Start from {@link #DEFAULT}. */
public final class TreeOptions {
  /** No merge operator, and records stay. */
  public static final TreeOptions DEFAULT = new TreeOptions(null, 0);

  private final MergeOperator operator;
  private final long ttl;

  private TreeOptions(MergeOperator operator, long ttl) {
    this.operator = operator;
    this.ttl = ttl;
  }

  public TreeOptions withMergeOperator(MergeOperator operator) {
    return new TreeOptions(Objects.requireNonNull(operator, "operator"), ttl);
  }

  /** The time to live of records that are written without one. With zero they stay. */
  public TreeOptions withTtl(Duration ttl) {
    return new TreeOptions(operator, Arguments.millis(ttl, "ttl"));
  }

  /** Sets these in native options, for the tree of that name, or with null for the default one. */
  void addTo(long options, byte[] tree) {
    if (operator == null) {
      Native.setTreeOptions(options, tree, ttl, null, null, false, 0);
    } else {
      Native.setTreeOptions(
          options,
          tree,
          ttl,
          Arguments.utf8(operator.name()),
          operator.function(),
          operator.isAssociative(),
          operator.operandSize());
    }
  }
}
