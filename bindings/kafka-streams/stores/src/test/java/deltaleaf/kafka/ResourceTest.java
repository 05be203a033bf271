package deltaleaf.kafka;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import deltaleaf.Cursor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.KeyValueStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceTest extends TaskFixture {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void expiredWindowsLeaveTheFile(boolean transactional) {
    settings.put("enable.transactional.statestores", transactional);
    var store = openWindows(Duration.ofMinutes(2));
    store.put(key("from an earlier run"), bytes("1"), 0);
    store.commit(Map.of());
    store.close();
    store = openWindows(Duration.ofMinutes(2));
    for (int second = 600; second < 3600; second++) {
      store.put(key("a"), bytes("1"), second * 1000L);
    }
    store.commit(Map.of());
    assertEquals(120, values(store.all()).size());
    int stored = 0;
    try (Cursor cursor = db(store).cursor()) {
      for (cursor.first(); cursor.valid(); cursor.next()) {
        stored++;
      }
    }
    assertEquals(180, stored);
  }

  @Test
  void aStoresGaugesComeAndGoWithIt() {
    var store = openKeyValues();
    store.put(key("a"), bytes("1"));
    db(store).checkpoint();
    assertTrue(gauge("bytes-written-total") > 0);
    store.close();
    assertNull(gauge("bytes-written-total"));
  }

  @Test
  void theStoresOfAnInstanceShareOneBudget() {
    long budget = 8 << 20;
    settings.put(DeltaleafConfig.MEMORY_BYTES, budget);
    List<KeyValueStore<Bytes, byte[]>> stores = new ArrayList<>(List.of(openKeyValues()));
    for (int i = 1; i < 8; i++) {
      stores.add(openBeside(DeltaleafStores.keyValueStore("store-" + i, DslStoreFormat.PLAIN)));
    }
    for (int i = 0; i < 100_000; i++) {
      stores.get(i % 8).put(key("key " + i), new byte[400]);
    }
    assertEquals(8, gauge("open-stores"));
    long peak = gauge("memory-peak");
    assertTrue(peak > budget / 2 && peak < budget * 1.1, "the peak is " + peak);

    var first = context;
    open(DeltaleafStores.keyValueStore("of another instance", DslStoreFormat.PLAIN));
    assertEquals(1, gauge("open-stores"));
    stores.forEach(StateStore::close);
    context = first;
    assertNull(gauge("open-stores"));
  }

  private Long gauge(String name) {
    return context.metrics().metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .map(metric -> (Long) metric.metricValue())
        .findAny()
        .orElse(null);
  }
}
