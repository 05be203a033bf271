package deltaleaf;

import deltaleaf.CallbackScope.Access;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** How to open a store. Each method sets one option, and gives this object back. */
public final class Options {
  /** The default of {@link #maxKeySize}. */
  public static final int MAX_KEY_SIZE = 1024;

  public static final int MAX_LONG_KEY_SIZE = 64 << 10;

  /** The most log blocks that every budget allows. More need a budget of 1 MiB. */
  public static final int MAX_LOG_BLOCKS = 8;

  public static final int MAX_LONG_LOG_BLOCKS = 32;
  public static final long MIN_MEMORY_BUDGET = 512 << 10;

  /** Whether twigs, the inner nodes above the leaves, get logs. */
  public enum TwigLogs {
    AUTOMATIC,
    ALWAYS,
    NEVER
  }

  private final Map<String, Long> numbers = new HashMap<>();
  private final Map<String, TreeOptions> trees = new HashMap<>();
  private TreeOptions defaultTree = TreeOptions.DEFAULT;
  private InstantSource clock;
  private SharedRuntime runtime;
  private Consumer<Event> eventHandler;

  /** Covers pending deltas, cached nodes and buffers together. The default is 64 MiB. */
  public Options memoryBudget(long bytes) {
    return set("memoryBudget", bytes);
  }

  /** 4, 8, 16 or 32 KiB. It is fixed when the store is created. */
  public Options pageSize(int bytes) {
    return set("pageSize", bytes);
  }

  /** Up to 32 for each leaf. More of them trade space for less wear. It is fixed at creation. */
  public Options logBlocks(int count) {
    return set("logBlocks", count);
  }

  /** 1,024 by default, and up to {@link #MAX_LONG_KEY_SIZE}. It is fixed at creation. */
  public Options maxKeySize(int bytes) {
    return set("maxKeySize", bytes);
  }

  /** Pick ZSTD unless the drive compresses. It is fixed when the store is created. */
  public Options compression(Compression layout) {
    return set("compression", layout.ordinal());
  }

  /** Off, a crash returns the store to its last checkpoint. */
  public Options wal(boolean on) {
    return set("wal", on ? 1 : 0);
  }

  /** The most device space that the WAL takes. With 0 it follows the traffic. */
  public Options walSize(long bytes) {
    return set("walSize", bytes);
  }

  /** A commit without a sync is durable within this time. The default is a second. */
  public Options syncInterval(Duration interval) {
    return set("syncInterval", Arguments.millis(interval, "syncInterval"));
  }

  /** Space that lets removes work on a full device. With 0 it follows the data. */
  public Options reserveSize(long bytes) {
    return set("reserveSize", bytes);
  }

  /** On, the store writes nothing, even after a crash. */
  public Options readOnly(boolean on) {
    return set("readOnly", on ? 1 : 0);
  }

  /** On by default. */
  public Options createIfMissing(boolean on) {
    return set("createIfMissing", on ? 1 : 0);
  }

  /** Lets a new store replace someone else's data on a block device or a {@link Device}. */
  public Options eraseDevice(boolean on) {
    return set("eraseDevice", on ? 1 : 0);
  }

  /** On by default. It falls back where it is refused. */
  public Options directIo(boolean on) {
    return set("directIo", on ? 1 : 0);
  }

  /** On by default. It falls back where it is refused. */
  public Options ioUring(boolean on) {
    return set("ioUring", on ? 1 : 0);
  }

  /** With 0 the store starts no thread at all, and callers do the work. */
  public Options flushThreads(int count) {
    return set("flushThreads", count);
  }

  /** The permissions of a new store's file, less the umask. */
  public Options fileMode(int mode) {
    return set("fileMode", mode);
  }

  /** Off, a store of an older format is refused for writing, and not upgraded. */
  public Options upgradeFormat(boolean on) {
    return set("upgradeFormat", on ? 1 : 0);
  }

  /** Overwrites old data in a file with zeros, which frees flash on a compressing drive. */
  public Options zeroFreedBlocks(boolean on) {
    return set("zeroFreedBlocks", on ? 1 : 0);
  }

  /** Whether pending deltas may stop in a log above their leaves. */
  public Options twigLogs(TwigLogs choice) {
    return set("twigLogs", choice.ordinal());
  }

  /** Turn it off only to measure what the buffer earns. */
  public Options deltaBuffer(boolean on) {
    return set("deltaBuffer", on ? 1 : 0);
  }

  /** On, only a crash of the machine can lose a commit without a sync. It needs the WAL. */
  public Options surviveProcessDeath(boolean on) {
    return set("surviveProcessDeath", on ? 1 : 0);
  }

  /** With one, the options memoryBudget and flushThreads are ignored. */
  public Options runtime(SharedRuntime shared) {
    runtime = Objects.requireNonNull(shared, "shared");
    return this;
  }

  /** It runs on a thread of the store. It may use the store, but not close or refresh one. */
  public Options onEvent(Consumer<Event> handler) {
    eventHandler = Objects.requireNonNull(handler, "handler");
    return this;
  }

  /** The default tree's merge operator. */
  public Options mergeOperator(MergeOperator operator) {
    return defaultTree(defaultTree.withMergeOperator(operator));
  }

  /** The default tree's time to live, for records that are written without one. */
  public Options ttl(Duration ttl) {
    return defaultTree(defaultTree.withTtl(ttl));
  }

  /** The options of a named tree, whether it exists or is created later. */
  public Options tree(String name, TreeOptions options) {
    trees.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(options, "options"));
    return this;
  }

  /** The time that records expire by. Any thread may ask it, and it must not use a store. */
  public Options clock(InstantSource source) {
    clock = Objects.requireNonNull(source, "source");
    return this;
  }

  Options defaultTree(TreeOptions options) {
    defaultTree = Objects.requireNonNull(options, "options");
    return this;
  }

  /** Makes the native options, and gives their address to {@code use}. */
  <T> T withNative(LongFunction<T> use) {
    CallbackScope.check(Access.READ);
    long options = Native.newOptions();
    try {
      numbers.forEach((name, value) -> Native.setOption(options, Arguments.utf8(name), value));
      defaultTree.addTo(options, null);
      trees.forEach((name, tree) -> tree.addTo(options, Arguments.utf8(name)));
      if (clock != null) {
        Native.setClock(options, clock);
      }
      if (eventHandler != null) {
        Native.setEventHandler(options, eventHandler);
      }
      if (runtime != null) {
        runtime.run(Access.READ, shared -> Native.setRuntime(options, shared));
      }
      return use.apply(options);
    } finally {
      Native.release(options);
    }
  }

  private Options set(String name, long value) {
    numbers.put(name, Arguments.notNegative(value, name));
    return this;
  }
}
