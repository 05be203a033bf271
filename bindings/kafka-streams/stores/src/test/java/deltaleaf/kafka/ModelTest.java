package deltaleaf.kafka;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.BytesSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.internals.SessionKeySchema;
import org.apache.kafka.streams.state.internals.WindowKeySchema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random work, checked against sorted maps. The keys are prefixes of each other, and look like
 * times.
 */
class ModelTest extends TaskFixture {
  private static final long RETENTION = 200_000;
  private static final long SEGMENT = RETENTION / 2;
  private static final byte[] ALPHABET = {0, 1, 2, (byte) 0xff};

  /** A window, whose start is its time, or a session, whose end is. */
  private record Timed(Bytes key, long time, long start) {}

  private final Random random = new Random(17);
  // The order is the one that Streams' cache merges in, by Kafka's own encoding.
  private final Comparator<Timed> bySegment =
      Comparator.comparingLong(timed -> timed.time / SEGMENT);
  private long streamTime;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void keyValues(boolean transactional) {
    settings.put("enable.transactional.statestores", transactional);
    var store = openKeyValues();
    NavigableMap<Bytes, String> model = new TreeMap<>();
    for (int step = 0; step < 3000; step++) {
      Bytes key = randomKey();
      store.put(key, change(model, key, step));
      commitNowAndThen(store);
      Bytes from = randomBound();
      Bytes to = randomBound();
      check(
          model,
          found -> isBetween(found, from, to),
          store.range(from, to),
          store.reverseRange(from, to));
      Bytes prefix = randomKey();
      assertEquals(
          select(model, found -> startsWith(found, prefix)),
          values(store.prefixScan(prefix, new BytesSerializer())));
      assertArrayEquals(
          model.containsKey(prefix) ? bytes(model.get(prefix)) : null, store.get(prefix));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void windows(boolean transactional) {
    settings.put("enable.transactional.statestores", transactional);
    var store = openWindows(Duration.ofMillis(RETENTION));
    NavigableMap<Timed, String> model =
        new TreeMap<>(
            bySegment.thenComparing(
                timed -> WindowKeySchema.toStoreKeyBinary(timed.key, timed.time, 0)));
    for (int step = 0; step < 3000; step++) {
      Timed window = new Timed(randomKey(), randomTime(), 0);
      store.put(window.key, changeTimed(model, window, step), window.time);
      commitNowAndThen(store);
      Bytes from = randomBound();
      Bytes to = randomBound();
      long earliest = randomTime() - SEGMENT;
      long latest = random.nextInt(4) == 0 ? Long.MAX_VALUE : randomTime();
      Predicate<Timed> inTime = found -> found.time >= earliest && found.time <= latest;
      check(
          model,
          inTime.and(found -> isBetween(found.key, from, to)),
          store.fetch(from, to, earliest, latest),
          store.backwardFetch(from, to, earliest, latest));
      check(
          model,
          inTime.and(found -> found.key.equals(window.key)),
          store.fetch(window.key, earliest, latest),
          store.backwardFetch(window.key, earliest, latest));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sessions(boolean transactional) {
    settings.put("enable.transactional.statestores", transactional);
    var store =
        open(
            DeltaleafStores.sessionStore(
                "store", Duration.ofMillis(RETENTION), DslStoreFormat.PLAIN));
    NavigableMap<Timed, String> model =
        new TreeMap<>(
            bySegment.thenComparing(
                timed -> SessionKeySchema.toBinary(timed.key, timed.start, timed.time)));
    for (int step = 0; step < 3000; step++) {
      long end = randomTime();
      Timed session = new Timed(randomKey(), end, Math.max(0, end - random.nextInt(3) * SEGMENT));
      store.put(
          new Windowed<>(session.key, new SessionWindow(session.start, end)),
          changeTimed(model, session, step));
      commitNowAndThen(store);
      Bytes from = randomBound();
      Bytes to = randomBound();
      long earliestEnd = randomTime() - SEGMENT;
      long latestStart = randomTime() - SEGMENT;
      Predicate<Timed> inTime = found -> found.time >= earliestEnd && found.start <= latestStart;
      check(
          model,
          inTime.and(found -> isBetween(found.key, from, to)),
          store.findSessions(from, to, earliestEnd, latestStart),
          store.backwardFindSessions(from, to, earliestEnd, latestStart));
      check(
          model,
          found -> found.key.equals(session.key),
          store.fetch(session.key),
          store.backwardFetch(session.key));
    }
  }

  private <K> byte[] change(Map<K, String> model, K key, int step) {
    if (random.nextInt(4) == 0) {
      model.remove(key);
      return null;
    }
    model.put(key, "" + step);
    return bytes("" + step);
  }

  private byte[] changeTimed(Map<Timed, String> model, Timed key, int step) {
    byte[] value = change(model, key, step);
    streamTime = Math.max(streamTime, key.time);
    model.keySet().removeIf(timed -> timed.time <= streamTime - RETENTION);
    return value;
  }

  private void commitNowAndThen(StateStore store) {
    if (random.nextInt(50) == 0) {
      store.commit(Map.of());
    }
  }

  private static <K> void check(
      Map<K, String> model,
      Predicate<K> isWanted,
      KeyValueIterator<?, byte[]> forward,
      KeyValueIterator<?, byte[]> backward) {
    List<String> expected = select(model, isWanted);
    assertEquals(expected, values(forward));
    Collections.reverse(expected);
    assertEquals(expected, values(backward));
  }

  private static <K> List<String> select(Map<K, String> model, Predicate<K> isWanted) {
    return model.keySet().stream()
        .filter(isWanted)
        .map(model::get)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static boolean isBetween(Bytes key, Bytes from, Bytes to) {
    return (from == null || key.compareTo(from) >= 0) && (to == null || key.compareTo(to) <= 0);
  }

  private static boolean startsWith(Bytes key, Bytes prefix) {
    int size = prefix.get().length;
    return key.get().length >= size && Arrays.equals(key.get(), 0, size, prefix.get(), 0, size);
  }

  /** Mostly a little before the stream time, sometimes past the retention, and often a repeat. */
  private long randomTime() {
    return Math.max(0, streamTime + 20_000L * (random.nextInt(30) == 0 ? 1 : -random.nextInt(18)));
  }

  private Bytes randomBound() {
    return random.nextInt(5) == 0 ? null : randomKey();
  }

  private Bytes randomKey() {
    byte[] key = new byte[random.nextInt(random.nextBoolean() ? 3 : 9)];
    for (int i = 0; i < key.length; i++) {
      key[i] = ALPHABET[random.nextBoolean() ? 0 : random.nextInt(ALPHABET.length)];
    }
    return Bytes.wrap(key);
  }
}
