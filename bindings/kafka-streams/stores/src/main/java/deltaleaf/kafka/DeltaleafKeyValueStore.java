package deltaleaf.kafka;

import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.RecordBatchingStateRestoreCallback;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.TimestampedBytesStore;

/** A key-value store, which keeps its keys as they are. */
class DeltaleafKeyValueStore extends KeyValueReader
    implements KeyValueStore<Bytes, byte[]>, LocalStore {
  DeltaleafKeyValueStore(State state) {
    super(state, IsolationLevel.READ_UNCOMMITTED);
  }

  @Override
  public State state() {
    return state;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    state.open(context);
    RecordBatchingStateRestoreCallback restore = records -> state.restore(records, key -> key);
    context.register(root, restore);
  }

  @Override
  public void put(Bytes key, byte[] value) {
    state.put(Objects.requireNonNull(key, "key").get(), value);
  }

  @Override
  public byte[] putIfAbsent(Bytes key, byte[] value) {
    byte[] present = get(key);
    if (present == null && value != null) {
      put(key, value);
    }
    return present;
  }

  @Override
  public void putAll(List<KeyValue<Bytes, byte[]>> entries) {
    entries.forEach(entry -> Objects.requireNonNull(entry.key, "key"));
    // A query then sees all of them or none.
    synchronized (state) {
      entries.forEach(entry -> put(entry.key, entry.value));
    }
  }

  @Override
  public byte[] delete(Bytes key) {
    byte[] present = get(key);
    put(key, null);
    return present;
  }

  static final class Timestamped extends DeltaleafKeyValueStore implements TimestampedBytesStore {
    Timestamped(State state) {
      super(state);
    }
  }

  static final class WithHeaders extends DeltaleafKeyValueStore implements HeadersBytesStore {
    WithHeaders(State state) {
      super(state);
    }
  }
}
