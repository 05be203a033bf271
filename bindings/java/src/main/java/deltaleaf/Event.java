package deltaleaf;

import java.time.Duration;

/**
 * Something that an operator should hear of.
 *
 * @param duration for a stall, how long writers waited, added up
 */
public record Event(Kind kind, String message, Duration duration) {
  /** What has happened. */
  public enum Kind {
    /** Writers have had to wait. Stalls close together make one event. */
    STALL,
    /** Puts are refused until there is room. */
    DEVICE_FULL,
    /** Stored bytes failed a check, in a call or in the background. */
    DAMAGE,
    /** The store writes nothing more until it is reopened. */
    READ_ONLY
  }
}
