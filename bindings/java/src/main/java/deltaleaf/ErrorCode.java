package deltaleaf;

import java.util.function.Function;

/** Why a call failed. Each has its own subclass of {@link DeltaleafException}, which tells more. */
public enum ErrorCode {
  INVALID_ARGUMENT(DeltaleafException.InvalidArgument::new),
  TOO_LARGE(DeltaleafException.TooLarge::new),
  NOT_FOUND(DeltaleafException.NotFound::new),
  NOT_A_STORE(DeltaleafException.NotAStore::new),
  UNSUPPORTED_FORMAT(DeltaleafException.UnsupportedFormat::new),
  LOCKED(DeltaleafException.Locked::new),
  READ_ONLY(DeltaleafException.ReadOnly::new),
  CONFLICT(DeltaleafException.Conflict::new),
  NO_SPACE(DeltaleafException.NoSpace::new),
  IO(DeltaleafException.Io::new),
  CORRUPTION(DeltaleafException.Corruption::new),
  CLOSED(DeltaleafException.Closed::new),
  OUT_OF_MEMORY(DeltaleafException.OutOfMemory::new),
  MERGE_FAILED(DeltaleafException.MergeFailed::new);

  private final Function<String, DeltaleafException> constructor;

  ErrorCode(Function<String, DeltaleafException> constructor) {
    this.constructor = constructor;
  }

  /** The number that the library and its C API give this code. */
  public int number() {
    return ordinal() + 1;
  }

  static ErrorCode of(int number) {
    return values()[number - 1];
  }

  DeltaleafException exception(String message) {
    return constructor.apply(message);
  }
}
