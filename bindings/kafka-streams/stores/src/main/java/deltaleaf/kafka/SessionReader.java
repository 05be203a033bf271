package deltaleaf.kafka;

import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlySessionStore;

/** The reads of a session store, at one level of isolation. */
class SessionReader implements ReadOnlySessionStore<Bytes, byte[]> {
  final Segments segments;
  private final IsolationLevel isolation;

  SessionReader(Segments segments, IsolationLevel isolation) {
    this.segments = segments;
    this.isolation = Objects.requireNonNull(isolation, "isolation");
  }

  @Override
  public ReadOnlySessionStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    return new SessionReader(segments, level);
  }

  @Override
  public byte[] fetchSession(Bytes key, long start, long end) {
    return segments.get(TimedKey.ofSession(key, start, end), isolation);
  }

  @Override
  public byte[] fetchSession(Bytes key, Instant start, Instant end) {
    return fetchSession(key, Millis.of(start), Millis.of(end));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes key, long earliestEnd, long latestStart) {
    return find(Objects.requireNonNull(key, "key"), key, earliestEnd, latestStart, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes key, Instant earliestEnd, Instant latestStart) {
    return findSessions(key, Millis.of(earliestEnd), Millis.of(latestStart));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes from, Bytes to, long earliestEnd, long latestStart) {
    return find(from, to, earliestEnd, latestStart, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes from, Bytes to, Instant earliestEnd, Instant latestStart) {
    return findSessions(from, to, Millis.of(earliestEnd), Millis.of(latestStart));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes key, long earliestEnd, long latestStart) {
    return find(Objects.requireNonNull(key, "key"), key, earliestEnd, latestStart, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes key, Instant earliestEnd, Instant latestStart) {
    return backwardFindSessions(key, Millis.of(earliestEnd), Millis.of(latestStart));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes from, Bytes to, long earliestEnd, long latestStart) {
    return find(from, to, earliestEnd, latestStart, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes from, Bytes to, Instant earliestEnd, Instant latestStart) {
    return backwardFindSessions(from, to, Millis.of(earliestEnd), Millis.of(latestStart));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(Bytes key) {
    return findSessions(key, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(Bytes from, Bytes to) {
    return findSessions(from, to, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(Bytes key) {
    return backwardFindSessions(key, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(Bytes from, Bytes to) {
    return backwardFindSessions(from, to, 0, Long.MAX_VALUE);
  }

  final KeyValueIterator<Windowed<Bytes>, byte[]> iterator(Scan scan) {
    return new ScanIterator.Timed<>(segments.state(), scan, SessionReader::windowed);
  }

  private KeyValueIterator<Windowed<Bytes>, byte[]> find(
      Bytes from, Bytes to, long earliestEnd, long latestStart, boolean forward) {
    long earliest = Math.max(earliestEnd, segments.oldestVisibleTime());
    return iterator(
        segments
            .scan(from, to, earliest, Long.MAX_VALUE, forward, isolation)
            .only(stored -> TimedKey.sessionStart(stored) <= latestStart));
  }

  private static Windowed<Bytes> windowed(byte[] stored) {
    SessionWindow session =
        new SessionWindow(TimedKey.sessionStart(stored), TimedKey.SESSION.time(stored));
    return new Windowed<>(TimedKey.SESSION.key(stored), session);
  }
}
