package deltaleaf.kafka.example;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/** The application: it counts each page's clicks for each minute, exactly once. */
final class ClickCounts {
  static final String CLICKS = "clicks";
  static final String COUNTS = "counts";
  static final String STORE = "clicks-per-minute";
  static final Duration WINDOW = Duration.ofMinutes(1);
  static final Duration GRACE = Duration.ofMinutes(2);

  private ClickCounts() {}

  static Properties settings(String broker, Path stateFolder) {
    Properties settings = new Properties();
    settings.put("application.id", "click-counts");
    settings.put("bootstrap.servers", broker);
    settings.put("state.dir", stateFolder.toString());
    settings.put("processing.guarantee", "exactly_once_v2");
    // These two lines are all that the application knows of deltaleaf.
    settings.put("dsl.store.suppliers.class", "deltaleaf.kafka.DeltaleafStores");
    settings.put("deltaleaf.memory.bytes", 32 << 20);
    return settings;
  }

  /** Each click's key is its page. A count's key is the page, an @, and the minute's start. */
  static Topology topology(Runnable onClick) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(CLICKS, Consumed.with(Serdes.String(), Serdes.String()))
        .peek((page, user) -> onClick.run())
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW, GRACE))
        .count(Materialized.as(STORE))
        .toStream((window, count) -> window.key() + "@" + window.window().start())
        .to(COUNTS, Produced.with(Serdes.String(), Serdes.Long()));
    return builder.build();
  }
}
