package deltaleaf;

import java.util.Objects;

/**
 * The terms of one commit.
 *
 * @param sync off, the commit keeps its place in the order, and is durable within {@link
 *     Options#syncInterval} or at {@link Db#sync}
 * @param expiry for the records that have none of their own
 */
public record WriteOptions(boolean sync, Expiry expiry) {
  /** Durable on return. It is the default. */
  public static final WriteOptions SYNC = new WriteOptions(true, Expiry.DEFAULT);

  public static final WriteOptions NO_SYNC = new WriteOptions(false, Expiry.DEFAULT);

  public WriteOptions {
    Objects.requireNonNull(expiry, "expiry");
  }

  public WriteOptions withExpiry(Expiry expiry) {
    return new WriteOptions(sync, expiry);
  }
}
