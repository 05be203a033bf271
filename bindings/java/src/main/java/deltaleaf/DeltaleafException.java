package deltaleaf;

/** A failure of the store. Its message says what failed, where, and what to do. */
public abstract sealed class DeltaleafException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;

  private DeltaleafException(ErrorCode code, String message) {
    super(message);
    this.code = code;
  }

  public ErrorCode code() {
    return code;
  }

  /** An option or argument makes no sense. */
  public static final class InvalidArgument extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public InvalidArgument(String message) {
      super(ErrorCode.INVALID_ARGUMENT, message);
    }
  }

  /** A key, value or batch passes its limit. Nothing was written. */
  public static final class TooLarge extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public TooLarge(String message) {
      super(ErrorCode.TOO_LARGE, message);
    }
  }

  /** There is no such store, named tree or savepoint. A missing key is not an error. */
  public static final class NotFound extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public NotFound(String message) {
      super(ErrorCode.NOT_FOUND, message);
    }
  }

  /** The path holds someone else's data. */
  public static final class NotAStore extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public NotAStore(String message) {
      super(ErrorCode.NOT_A_STORE, message);
    }
  }

  /** A newer release wrote the store. */
  public static final class UnsupportedFormat extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public UnsupportedFormat(String message) {
      super(ErrorCode.UNSUPPORTED_FORMAT, message);
    }
  }

  /** The store is in use elsewhere, or this thread must not use it now. */
  public static final class Locked extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public Locked(String message) {
      super(ErrorCode.LOCKED, message);
    }
  }

  /** The store was opened read-only, or has been so since a flush failed. */
  public static final class ReadOnly extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public ReadOnly(String message) {
      super(ErrorCode.READ_ONLY, message);
    }
  }

  /** Another writer got in the way. Run the transaction again, or refresh the reader. */
  public static final class Conflict extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public Conflict(String message) {
      super(ErrorCode.CONFLICT, message);
    }
  }

  /** The device is full. Reads and removes still work. */
  public static final class NoSpace extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public NoSpace(String message) {
      super(ErrorCode.NO_SPACE, message);
    }
  }

  /** The device failed. A write may or may not have taken effect, whole. */
  public static final class Io extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public Io(String message) {
      super(ErrorCode.IO, message);
    }
  }

  /** Stored bytes failed a check. */
  public static final class Corruption extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public Corruption(String message) {
      super(ErrorCode.CORRUPTION, message);
    }
  }

  /** The object, or the store that it came from, has ended. */
  public static final class Closed extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public Closed(String message) {
      super(ErrorCode.CLOSED, message);
    }
  }

  /** The budget, or the process, has too little memory. */
  public static final class OutOfMemory extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public OutOfMemory(String message) {
      super(ErrorCode.OUT_OF_MEMORY, message);
    }
  }

  /** The key's merge operator is missing, or failed. Nothing is lost. */
  public static final class MergeFailed extends DeltaleafException {
    private static final long serialVersionUID = 1;

    public MergeFailed(String message) {
      super(ErrorCode.MERGE_FAILED, message);
    }
  }
}
