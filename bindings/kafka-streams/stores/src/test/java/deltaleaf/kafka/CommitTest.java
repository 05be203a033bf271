package deltaleaf.kafka;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.internals.ChangelogRecordDeserializationHelper;
import org.apache.kafka.streams.query.FailureReason;
import org.apache.kafka.streams.query.KeyQuery;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.query.QueryResult;
import org.apache.kafka.streams.state.internals.PositionSerde;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitTest extends TaskFixture {
  private void useExactlyOnce(boolean transactional) {
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("enable.transactional.statestores", "" + transactional);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKillReturnsDataOffsetAndPositionToTheSameCommit(boolean transactional) throws IOException {
    useExactlyOnce(transactional);
    var store = openKeyValues();
    assertNull(store.committedOffset(CHANGELOG));
    setInputOffset(7);
    store.put(key("a"), bytes("durable"));
    store.commit(Map.of(CHANGELOG, 10L));
    db(store).checkpoint();
    setInputOffset(8);
    store.put(key("b"), bytes("only in the changelog"));
    store.commit(Map.of(CHANGELOG, 11L));
    kill(store);

    store = openKeyValues();
    assertEquals(List.of("durable"), values(store.all()));
    assertEquals(10, store.committedOffset(CHANGELOG));
    assertEquals(atInputOffset(7), store.getPosition());
  }

  @Test
  void aCommitIsDurableOnceTheIntervalHasPassed() throws IOException {
    settings.put(DeltaleafConfig.CHECKPOINT_INTERVAL_MS, 0);
    var store = openKeyValues();
    store.put(key("a"), bytes("1"));
    store.commit(Map.of(CHANGELOG, 3L));
    long commits = db(store).stats().commits();
    store.commit(Map.of(CHANGELOG, 3L));
    assertEquals(commits, db(store).stats().commits());
    kill(store);
    assertEquals(3, openKeyValues().committedOffset(CHANGELOG));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void uncommittedWritesOnTheDeviceAreKeptOnlyAtLeastOnce(boolean exactlyOnce) throws IOException {
    var store = openKeyValues();
    store.put(key("a"), bytes("committed"));
    store.commit(Map.of(CHANGELOG, 10L));
    store.put(key("b"), bytes("aborted"));
    db(store).checkpoint();
    kill(store);
    if (exactlyOnce) {
      useExactlyOnce(true);
    }

    store = openKeyValues();
    assertEquals(exactlyOnce ? List.of() : List.of("committed", "aborted"), values(store.all()));
    assertEquals(exactlyOnce ? null : Long.valueOf(10), store.committedOffset(CHANGELOG));
  }

  @Test
  void aTransactionalStoreForgetsWhatWasNotCommitted() {
    useExactlyOnce(true);
    var store = openWindows(Duration.ofMinutes(1));
    store.put(key("a"), bytes("committed"), 0);
    store.commit(Map.of(CHANGELOG, 1L));
    assertEquals(0, store.approximateNumUncommittedBytes());
    store.put(key("a"), bytes("aborted, and so late that the other expires"), 3_600_000);
    assertTrue(store.approximateNumUncommittedBytes() > 40);
    store.close();

    store.init(context, store);
    assertEquals(List.of("committed"), values(store.all()));
    assertEquals(1, store.committedOffset(CHANGELOG));
  }

  @Test
  void aQueryPicksItsIsolationAndChecksItsBound() {
    useExactlyOnce(true);
    var store = openKeyValues();
    setInputOffset(1);
    store.put(key("a"), bytes("old"));
    store.commit(Map.of(CHANGELOG, 0L));
    setInputOffset(2);
    store.put(key("a"), bytes("new"));

    KeyQuery<Bytes, byte[]> query = KeyQuery.withKey(key("a"));
    QueryConfig committed = new QueryConfig(false, IsolationLevel.READ_COMMITTED);
    QueryConfig latest = new QueryConfig(false, IsolationLevel.READ_UNCOMMITTED);
    PositionBound bound = PositionBound.at(atInputOffset(2));
    assertArrayEquals(bytes("new"), store.query(query, bound, latest).getResult());
    assertEquals(
        FailureReason.NOT_UP_TO_BOUND, store.query(query, bound, committed).getFailureReason());
    QueryResult<byte[]> result = store.query(query, PositionBound.unbounded(), committed);
    assertArrayEquals(bytes("old"), result.getResult());
    assertEquals(atInputOffset(1), result.getPosition());
    assertEquals(List.of("old"), values(store.readOnly(IsolationLevel.READ_COMMITTED).all()));
  }

  @Test
  void aRestoreBringsRemovalsAndIsNeverStaged() {
    useExactlyOnce(true);
    var store = openKeyValues();
    List<KeyValue<byte[], byte[]>> changelog = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      changelog.add(KeyValue.pair(bytes("key " + i), new byte[1000]));
      changelog.add(KeyValue.pair(bytes("key " + (i - 1)), null));
    }
    context.restore("store", changelog);
    assertEquals(1, values(store.readOnly(IsolationLevel.READ_COMMITTED).all()).size());
    assertNotNull(store.get(key("key 199")));
  }

  @Test
  void aRestoreTakesThePositionFromTheChangelog() {
    useExactlyOnce(true);
    settings.put(StreamsConfig.InternalConfig.IQ_CONSISTENCY_OFFSET_VECTOR_ENABLED, true);
    var store = openKeyValues();
    var record = new ConsumerRecord<>(CHANGELOG.topic(), 0, 0, bytes("a"), bytes("1"));
    record
        .headers()
        .add(ChangelogRecordDeserializationHelper.CHANGELOG_VERSION_HEADER_RECORD_CONSISTENCY)
        .add(
            ChangelogRecordDeserializationHelper.CHANGELOG_POSITION_HEADER_KEY,
            PositionSerde.serialize(atInputOffset(42)).array());
    context.restoreWithHeaders("store", List.of(record));
    assertEquals(atInputOffset(42), store.getPosition());
  }

  @Test
  void aCommitWithoutOffsetsForgetsThem() {
    var store = openKeyValues();
    store.commit(Map.of(CHANGELOG, 5L));
    store.commit(Map.of());
    store.close();
    assertNull(openKeyValues().committedOffset(CHANGELOG));
  }
}
