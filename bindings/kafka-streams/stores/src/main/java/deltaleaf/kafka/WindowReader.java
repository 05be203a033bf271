package deltaleaf.kafka;

import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.TimeWindow;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlyWindowStore;
import org.apache.kafka.streams.state.WindowStoreIterator;

/** The reads of a window store, at one level of isolation. */
class WindowReader implements ReadOnlyWindowStore<Bytes, byte[]> {
  final Segments segments;
  final WindowTerms terms;
  private final IsolationLevel isolation;

  WindowReader(Segments segments, WindowTerms terms, IsolationLevel isolation) {
    this.segments = segments;
    this.terms = terms;
    this.isolation = Objects.requireNonNull(isolation, "isolation");
  }

  @Override
  public ReadOnlyWindowStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    return new WindowReader(segments, terms, level);
  }

  /** Of duplicates, it gives the one with the highest number, which is usually the latest. */
  @Override
  public byte[] fetch(Bytes key, long start) {
    if (!terms.retainsDuplicates()) {
      return segments.get(TimedKey.ofWindow(key, start, 0), isolation);
    }
    try (WindowStoreIterator<byte[]> duplicates = ofKey(key, start, start, false)) {
      return duplicates.hasNext() ? duplicates.next().value : null;
    }
  }

  @Override
  public WindowStoreIterator<byte[]> fetch(Bytes key, Instant earliest, Instant latest) {
    return ofKey(key, Millis.of(earliest), Millis.of(latest), true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(
      Bytes from, Bytes to, Instant earliest, Instant latest) {
    return ofKeys(from, to, Millis.of(earliest), Millis.of(latest), true);
  }

  @Override
  public WindowStoreIterator<byte[]> backwardFetch(Bytes key, Instant earliest, Instant latest) {
    return ofKey(key, Millis.of(earliest), Millis.of(latest), false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(
      Bytes from, Bytes to, Instant earliest, Instant latest) {
    return ofKeys(from, to, Millis.of(earliest), Millis.of(latest), false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetchAll(Instant earliest, Instant latest) {
    return ofKeys(null, null, Millis.of(earliest), Millis.of(latest), true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetchAll(
      Instant earliest, Instant latest) {
    return ofKeys(null, null, Millis.of(earliest), Millis.of(latest), false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> all() {
    return ofKeys(null, null, 0, Long.MAX_VALUE, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardAll() {
    return ofKeys(null, null, 0, Long.MAX_VALUE, false);
  }

  final WindowStoreIterator<byte[]> ofKey(Bytes key, long earliest, long latest, boolean forward) {
    Objects.requireNonNull(key, "key");
    return new ScanIterator.OfOneKey(segments.state(), scan(key, key, earliest, latest, forward));
  }

  final KeyValueIterator<Windowed<Bytes>, byte[]> ofKeys(
      Bytes from, Bytes to, long earliest, long latest, boolean forward) {
    return new ScanIterator.Timed<>(
        segments.state(), scan(from, to, earliest, latest, forward), this::windowed);
  }

  private Scan scan(Bytes from, Bytes to, long earliest, long latest, boolean forward) {
    return segments.scan(
        from, to, Math.max(earliest, segments.oldestVisibleTime()), latest, forward, isolation);
  }

  private Windowed<Bytes> windowed(byte[] stored) {
    long start = TimedKey.WINDOW.time(stored);
    long end = start + Math.min(terms.size(), Long.MAX_VALUE - start);
    return new Windowed<>(TimedKey.WINDOW.key(stored), new TimeWindow(start, end));
  }
}
