package deltaleaf.kafka;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.Query;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.query.QueryResult;

/** The methods of a StateStore that are the same for every kind. */
interface LocalStore extends StateStore {
  State state();

  @Override
  default String name() {
    return state().name();
  }

  @Override
  default boolean persistent() {
    return true;
  }

  @Override
  default boolean isOpen() {
    return state().isOpen();
  }

  @Override
  default void close() {
    state().close();
  }

  // Streams still asks, and would otherwise keep the offsets in a file of its own.
  @Override
  @SuppressWarnings("deprecation")
  default boolean managesOffsets() {
    return true;
  }

  @Override
  default void commit(Map<TopicPartition, Long> changelogOffsets) {
    state().commit(changelogOffsets);
  }

  @Override
  default Long committedOffset(TopicPartition partition) {
    return state().committedOffset(partition);
  }

  @Override
  default long approximateNumUncommittedBytes() {
    return state().uncommittedBytes();
  }

  @Override
  default Position getPosition() {
    return state().position();
  }

  @Override
  default <R> QueryResult<R> query(Query<R> query, PositionBound bound, QueryConfig config) {
    return state().query(query, bound, config, this);
  }
}
