package deltaleaf.kafka;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.processor.internals.StateDirectory;
import org.apache.kafka.streams.state.internals.LegacyCheckpointingStateStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;

class OpeningTest extends TaskFixture {
  @Test
  void theOffsetsOfRocksDbsDataAreNotTakenOver() throws IOException {
    Path offsets =
        Files.writeString(folder.resolve(".checkpoint"), "0\n1\napp-store-changelog 0 99\n");
    var store = openKeyValues();
    StateDirectory directory = Mockito.mock(StateDirectory.class);
    Mockito.when(directory.getOrCreateDirectoryForTask(context.taskId()))
        .thenReturn(folder.toFile());
    LegacyCheckpointingStateStore.migrateLegacyOffsets(
        "", directory, context.taskId(), Map.of(CHANGELOG, store));
    assertFalse(Files.exists(offsets));
    assertNull(store.committedOffset(CHANGELOG));
    store.commit(Map.of(CHANGELOG, 5L));
    assertEquals(5, store.committedOffset(CHANGELOG));
  }

  @Test
  void aChangeOfLayoutRebuildsAStoreWithAChangelog() {
    var store = openWindows(Duration.ofHours(1));
    store.put(key("a"), bytes("1"), 0);
    store.commit(Map.of(CHANGELOG, 5L));
    store.close();
    store = openWindows(Duration.ofHours(2));
    assertNull(store.committedOffset(CHANGELOG));
    assertEquals(List.of(), values(store.all()));
  }

  @Test
  void aChangeOfLayoutNeverDiscardsTheOnlyCopy() {
    var store = openKeyValues();
    store.put(key("a"), bytes("1"));
    store.commit(Map.of());
    store.close();
    String message =
        assertThrows(
                ProcessorStateException.class,
                () -> open(DeltaleafStores.keyValueStore("store", DslStoreFormat.TIMESTAMPED)))
            .getMessage();
    assertTrue(message.contains("it holds plain keys and values"), message);
    assertEquals(List.of("1"), values(openKeyValues().all()));
  }

  @ParameterizedTest
  @CsvSource({
    "deltaleaf.memory.bytes,1000",
    "deltaleaf.memory.bytes,lots",
    "deltaleaf.compression,zip",
    "deltaleaf.memory,1"
  })
  void aBadSettingIsNamed(String name, String value) {
    settings.put(name, value);
    String message = assertThrows(ConfigException.class, this::openKeyValues).getMessage();
    assertTrue(message.contains(name), message);
  }

  @Test
  void badTermsAreRefused() {
    assertThrows(IllegalArgumentException.class, () -> openWindows(Duration.ofMillis(999)));
    assertThrows(
        IllegalArgumentException.class,
        () -> DeltaleafStores.sessionStore("a", Duration.ofMillis(-1), DslStoreFormat.PLAIN));
    assertThrows(
        IllegalArgumentException.class,
        () -> DeltaleafStores.keyValueStore("../a", DslStoreFormat.PLAIN));
  }

  @Test
  void aClosedStoreThrowsWhatAQueryExpects() {
    var store = openKeyValues();
    try (var iterator = store.all()) {
      store.close();
      assertThrows(InvalidStateStoreException.class, iterator::hasNext);
    }
    assertThrows(InvalidStateStoreException.class, () -> store.get(key("a")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyPastTheLimitFailsAtItsPut(boolean transactional) {
    settings.put("enable.transactional.statestores", transactional);
    var store = openKeyValues();
    Bytes longest = Bytes.wrap(new byte[64 << 10]);
    store.put(longest, bytes("1"));
    assertThrows(
        ProcessorStateException.class,
        () -> store.put(Bytes.wrap(new byte[(64 << 10) + 1]), bytes("2")));
    store.commit(Map.of());
    assertEquals(List.of("1"), values(store.range(longest, longest)));
  }
}
