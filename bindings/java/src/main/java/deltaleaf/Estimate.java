package deltaleaf;

/** About how many keys a range holds, and the bytes of those keys and their values. */
public record Estimate(long keys, long bytes) {}
