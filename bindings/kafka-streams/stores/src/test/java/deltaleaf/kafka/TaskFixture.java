package deltaleaf.kafka;

import deltaleaf.Db;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreSupplier;
import org.apache.kafka.streams.state.WindowStore;
import org.apache.kafka.test.InternalMockProcessorContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Opens stores as a task of Streams would, with nothing wrapped around them. */
abstract class TaskFixture {
  static final TopicPartition CHANGELOG = new TopicPartition("app-store-changelog", 0);

  @TempDir Path folder;
  final Map<String, Object> settings =
      new HashMap<>(Map.of("application.id", "app", "bootstrap.servers", "127.0.0.1:1"));
  InternalMockProcessorContext<?, ?> context;
  private final List<StateStore> opened = new ArrayList<>();

  @AfterEach
  void closeStores() {
    opened.forEach(StateStore::close);
  }

  /** Opens the store under a new context, which is like another instance of the application. */
  <S extends StateStore> S open(StoreSupplier<S> supplier) {
    context = new InternalMockProcessorContext<>(folder.toFile(), new StreamsConfig(settings));
    return openBeside(supplier);
  }

  <S extends StateStore> S openBeside(StoreSupplier<S> supplier) {
    S store = supplier.get();
    opened.add(store);
    store.init(context, store);
    return store;
  }

  KeyValueStore<Bytes, byte[]> openKeyValues() {
    return open(DeltaleafStores.keyValueStore("store", DslStoreFormat.PLAIN));
  }

  WindowStore<Bytes, byte[]> openWindows(Duration retention) {
    return open(
        DeltaleafStores.windowStore(
            "store", retention, Duration.ofSeconds(1), false, DslStoreFormat.PLAIN));
  }

  /** Leaves the file as a kill would: the store's close has no part in what the next open finds. */
  void kill(StateStore store) throws IOException {
    Path file = folder.resolve("deltaleaf/store.dl");
    byte[] asKilled = Files.readAllBytes(file);
    store.close();
    Files.write(file, asKilled);
  }

  static Db db(StateStore store) {
    return ((LocalStore) store).state().requireOpen().db();
  }

  void setInputOffset(long offset) {
    context.setRecordContext(
        new ProcessorRecordContext(0, offset, 0, "input", new RecordHeaders()));
  }

  static Position atInputOffset(long offset) {
    return Position.emptyPosition().withComponent("input", 0, offset);
  }

  static Bytes key(String text) {
    return Bytes.wrap(bytes(text));
  }

  static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  /** Walks the iterator, and closes it. */
  static List<String> values(KeyValueIterator<?, byte[]> iterator) {
    try (iterator) {
      List<String> values = new ArrayList<>();
      iterator.forEachRemaining(
          record -> values.add(new String(record.value, StandardCharsets.UTF_8)));
      return values;
    }
  }
}
