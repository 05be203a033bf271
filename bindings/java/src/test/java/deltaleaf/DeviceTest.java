package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class DeviceTest extends StoreFixture {
  private static final class MemoryDevice implements Device {
    private final byte[] blocks;
    volatile boolean broken;

    MemoryDevice(int size) {
      blocks = new byte[size];
    }

    @Override
    public void read(long block, byte[] into) {
      System.arraycopy(blocks, (int) block * BLOCK_SIZE, into, 0, into.length);
    }

    @Override
    public void write(long block, byte[] data) throws IOException {
      if (broken) {
        throw new IOException("the cable is out");
      }
      System.arraycopy(data, 0, blocks, (int) block * BLOCK_SIZE, data.length);
    }

    @Override
    public void trim(long block, long count) {
      Arrays.fill(blocks, (int) block * BLOCK_SIZE, (int) (block + count) * BLOCK_SIZE, (byte) 0);
    }

    @Override
    public void flush() {}

    @Override
    public long blockCount() {
      return blocks.length / BLOCK_SIZE;
    }
  }

  private final MemoryDevice device = new MemoryDevice(16 << 20);

  @Test
  void aBackupOpensFromADevice() {
    fill(3000);
    db.backupAs(Compression.LZ4, device, null);
    try (Db copy = Db.open(device, new Options())) {
      assertEquals(keys(db.cursor()), keys(copy.cursor()));
      assertEquals(Compression.LZ4, copy.stats().compression());
    }
  }

  @Test
  void itsExceptionBecomesAnIoError() {
    Db store = Db.open(device, new Options());
    device.broken = true;
    String message =
        assertThrows(DeltaleafException.Io.class, () -> store.put(bytes("a"), bytes("b")))
            .getMessage();
    assertTrue(message.contains("the cable is out"), message);
    assertThrows(DeltaleafException.class, store::close);
    assertThrows(DeltaleafException.Closed.class, store::stats);
  }

  @Test
  void oneOfFixedSizeFillsUp() {
    try (Db store = Db.open(device, new Options())) {
      assertThrows(
          DeltaleafException.NoSpace.class, () -> store.put(bytes("a"), new byte[32 << 20]));
    }
  }
}
