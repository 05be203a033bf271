package deltaleaf.kafka;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.query.Position;

/**
 * What a store remembers of its last commit. It is written in that commit's batch.
 *
 * @param layout how the data is encoded, in words
 * @param offsets those of the changelog; null before the first commit
 */
record CommitRecord(String layout, Map<TopicPartition, Long> offsets, Position position) {
  private static final int VERSION = 1;
  private static final int NO_COMMIT = -1;

  static CommitRecord ofNewStore(String layout) {
    return new CommitRecord(layout, null, Position.emptyPosition());
  }

  /** Streams gives no offsets to a store without a changelog, whose data nothing can rebuild. */
  boolean mayBeTheOnlyCopy() {
    return offsets != null && offsets.isEmpty();
  }

  byte[] encode() {
    Map<TopicPartition, Long> inputs = new HashMap<>();
    for (String topic : position.getTopics()) {
      position
          .getPartitionPositions(topic)
          .forEach((partition, offset) -> inputs.put(new TopicPartition(topic, partition), offset));
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      out.writeUTF(layout);
      writeOffsets(out, offsets);
      writeOffsets(out, inputs);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static CommitRecord decode(byte[] bytes) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    if (in.readByte() != VERSION) {
      throw new IOException("a newer release of deltaleaf's Kafka Streams stores wrote it");
    }
    CommitRecord record = new CommitRecord(in.readUTF(), readOffsets(in), Position.emptyPosition());
    readOffsets(in)
        .forEach(
            (input, offset) ->
                record.position.withComponent(input.topic(), input.partition(), offset));
    return record;
  }

  private static void writeOffsets(DataOutputStream out, Map<TopicPartition, Long> offsets)
      throws IOException {
    if (offsets == null) {
      out.writeInt(NO_COMMIT);
      return;
    }
    out.writeInt(offsets.size());
    for (Map.Entry<TopicPartition, Long> entry : offsets.entrySet()) {
      out.writeUTF(entry.getKey().topic());
      out.writeInt(entry.getKey().partition());
      out.writeLong(entry.getValue());
    }
  }

  private static Map<TopicPartition, Long> readOffsets(DataInputStream in) throws IOException {
    int count = in.readInt();
    if (count == NO_COMMIT) {
      return null;
    }
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (int i = 0; i < count; i++) {
      offsets.put(new TopicPartition(in.readUTF(), in.readInt()), in.readLong());
    }
    return offsets;
  }
}
