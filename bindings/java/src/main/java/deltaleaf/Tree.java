package deltaleaf;

/** Names one ordered key space of a store. {@link Db#createTree} gives the named ones. */
public record Tree(int id) {
  /** It always exists, and calls without a tree use it. */
  public static final Tree DEFAULT = new Tree(0);
}
