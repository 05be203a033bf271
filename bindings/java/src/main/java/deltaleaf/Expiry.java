package deltaleaf;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;

/**
 * When a record expires. From then on no read shows it, but for snapshots that were taken before.
 *
 * @param ttl the time to live; with zero the tree's default holds
 * @param expiresAt a time in place of {@code ttl}, or null
 */
public record Expiry(Duration ttl, Instant expiresAt) {
  /** The tree's default. */
  public static final Expiry DEFAULT = after(Duration.ZERO);

  /** Never, whatever the tree's default is. */
  public static final Expiry NEVER = after(Duration.ofMillis(Long.MAX_VALUE));

  private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

  public Expiry {
    ttl = Duration.ofMillis(Arguments.millis(ttl, "ttl"));
  }

  public static Expiry after(Duration ttl) {
    return new Expiry(ttl, null);
  }

  public static Expiry at(Instant time) {
    return new Expiry(Duration.ZERO, Objects.requireNonNull(time, "time"));
  }

  long ttlMillis() {
    return ttl.toMillis();
  }

  long expiresAtMillis() {
    if (expiresAt == null) {
      return Native.NO_TIME;
    }
    if (expiresAt.isBefore(Instant.EPOCH)) {
      return 0;
    }
    return expiresAt.isAfter(LATEST) ? Long.MAX_VALUE : expiresAt.toEpochMilli();
  }
}
