package deltaleaf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** What a merge does to a key's value. The built-in ones run no Java. */
public final class MergeOperator {
  /** In bytes of UTF-8. */
  public static final int MAX_NAME_SIZE = 255;

  /** Sums numbers from {@link #encodeLong}, and wraps around. */
  public static final MergeOperator ADD = builtIn("add");

  /** Keeps the least of numbers from {@link #encodeLong}. */
  public static final MergeOperator MIN = builtIn("min");

  /** Keeps the greatest of numbers from {@link #encodeLong}. */
  public static final MergeOperator MAX = builtIn("max");

  /** Adds the operand's bytes to the value's end. */
  public static final MergeOperator APPEND = builtIn("append");

  /**
   * It runs later, on readers' threads and the store's own, several at once, and may see an operand
   * more than once. So it must always give the same result, and must not use a store. If it throws,
   * reading the key fails, and nothing is lost.
   */
  @FunctionalInterface
  public interface Function {
    /** Gives the new value. For a missing key, {@code value} is null. */
    byte[] apply(byte[] key, byte[] value, byte[] operand);
  }

  private final String name;
  // It is null for a built-in operator.
  private final Function function;
  private final boolean isAssociative;
  private final int operandSize;

  private MergeOperator(String name, Function function, boolean isAssociative, int operandSize) {
    this.name = Objects.requireNonNull(name, "name");
    this.function = function;
    this.isAssociative = isAssociative;
    this.operandSize = operandSize;
  }

  /** An operator of your own. A tree records its name at the first merge, and takes no other. */
  public static MergeOperator of(String name, Function function) {
    return of(name, function, false, 0);
  }

  /**
   * The same, with two promises that the store can use.
   *
   * @param isAssociative one operand applied to another gives one that does the work of both
   * @param operandSize unless it is 0, a merge refuses an operand of any other size
   */
  public static MergeOperator of(
      String name, Function function, boolean isAssociative, int operandSize) {
    Arguments.notNegative(operandSize, "operandSize");
    return new MergeOperator(
        name, Objects.requireNonNull(function, "function"), isAssociative, operandSize);
  }

  /** The form that ADD, MIN and MAX work on: 8 bytes, little-endian. */
  public static byte[] encodeLong(long number) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(number).array();
  }

  public static long decodeLong(byte[] value) {
    if (value.length != Long.BYTES) {
      throw new DeltaleafException.InvalidArgument("a number takes 8 bytes, not " + value.length);
    }
    return ByteBuffer.wrap(value).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }

  public String name() {
    return name;
  }

  Function function() {
    return function;
  }

  boolean isAssociative() {
    return isAssociative;
  }

  int operandSize() {
    return operandSize;
  }

  private static MergeOperator builtIn(String name) {
    return new MergeOperator("deltaleaf." + name, null, true, 0);
  }
}
