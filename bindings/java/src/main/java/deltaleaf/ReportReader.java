package deltaleaf;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Makes records of what the native ReportWriter has flattened. */
final class ReportReader {
  private final ByteBuffer bytes;

  private ReportReader(byte[] flattened) {
    bytes = ByteBuffer.wrap(flattened).order(ByteOrder.nativeOrder());
  }

  static <R extends Record> R read(Class<R> type, byte[] flattened) {
    return new ReportReader(flattened).record(type);
  }

  static <R extends Record> List<R> readList(Class<R> type, byte[] flattened) {
    return new ReportReader(flattened).list(type);
  }

  private <R> R record(Class<R> type) {
    RecordComponent[] components = type.getRecordComponents();
    Class<?>[] types = new Class<?>[components.length];
    Object[] values = new Object[components.length];
    for (int i = 0; i < components.length; i++) {
      String name = Arguments.text(array());
      if (!name.equals(components[i].getName())) {
        throw new AssertionError("the native code wrote " + name + " in place of " + components[i]);
      }
      types[i] = components[i].getType();
      values[i] = value(components[i].getGenericType());
    }
    try {
      return type.getConstructor(types).newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  private <T> List<T> list(Class<T> type) {
    List<T> items = new ArrayList<>();
    for (long left = bytes.getLong(); left > 0; left--) {
      items.add(type.cast(value(type)));
    }
    return List.copyOf(items);
  }

  private Object value(Type declared) {
    if (declared instanceof ParameterizedType list) {
      return list((Class<?>) list.getActualTypeArguments()[0]);
    }
    Class<?> type = (Class<?>) declared;
    if (type.isRecord()) {
      return record(type);
    } else if (type == byte[].class) {
      return array();
    } else if (type == String.class) {
      return Arguments.text(array());
    } else if (type == Duration.class) {
      return Duration.ofSeconds(bytes.getLong(), bytes.getLong());
    }
    return number(type, bytes.getLong());
  }

  private static Object number(Class<?> type, long number) {
    if (type.isEnum()) {
      return type.getEnumConstants()[(int) number];
    } else if (type == Instant.class) {
      return number == Native.NO_TIME ? null : Instant.ofEpochMilli(number);

    } else if (type == boolean.class) {
      return number != 0;
    } else if (type == int.class) {
      return (int) number;
    }
    return number;
  }

  private byte[] array() {
    long size = bytes.getLong();
    if (size < 0) {
      return null;
    }
    byte[] array = new byte[(int) size];
    bytes.get(array);
    return array;
  }
}
