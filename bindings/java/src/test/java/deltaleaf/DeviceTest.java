package deltaleaf;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DeviceTest extends StoreFixture {
  private static final class MemoryDevice implements Device {
    private final byte[] blocks;
    final AtomicInteger bufferedWrites = new AtomicInteger();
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
    public void writeBuffered(long block, byte[] data) throws IOException {
      bufferedWrites.incrementAndGet();
      write(block, data);
    }

    @Override
    public String ioPath() {
      return "an array";
    }

    @Override
    public String fileSystemNote() {
      return "it forgets";
    }

    @Override
    public long blockCount() {
      return blocks.length / BLOCK_SIZE;
    }
  }

  private final MemoryDevice device = new MemoryDevice(16 << 20);

  // Buffered writes go to the WAL's ring, which a store gets at a checkpoint after its first
  // commit.
  private static void putBuffered(Db store) {
    store.put(bytes("first"), bytes("commit"));
    store.checkpoint();
    store.put(bytes("a"), bytes("b"), WriteOptions.NO_SYNC);
  }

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
  void itsOptionalMethodsAreUsed() {
    try (Db store = Db.open(device, new Options().surviveProcessDeath(true))) {
      putBuffered(store);
      assertTrue(device.bufferedWrites.get() > 0);
      assertEquals("an array", store.stats().ioPath());
      assertEquals("it forgets", store.stats().fileSystemNote());
    }
  }

  @Test
  void aFileDeviceHoldsAStoreAndItsLock() {
    Path file = folder.resolve("device.dl");
    try (FileDevice opened = FileDevice.open(file, new Options().directIo(false).ioUring(false));
        Db store = Db.open(opened, new Options().surviveProcessDeath(true))) {
      putBuffered(store);
      assertEquals("pread/pwrite, buffered", store.stats().ioPath());
      assertThrows(DeltaleafException.Locked.class, () -> Db.open(file));
    }
    try (Db store = Db.open(file)) {
      assertEquals("b", text(store.get(bytes("a"))));
    }
  }

  @Test
  void aFileDeviceTakesOnlyWholeBlocksWithinItsSize() {
    byte[] written = new byte[Device.BLOCK_SIZE];
    Arrays.fill(written, (byte) 7);
    byte[] read = new byte[Device.BLOCK_SIZE];
    FileDevice file = FileDevice.open(folder.resolve("blocks"), new Options());
    try (file) {
      file.resize(4);
      file.write(3, written);
      file.trim(0, 2);
      file.flush();
      file.read(3, read);
      assertArrayEquals(written, read);
      assertEquals(4, file.blockCount());
      assertTrue(file.shortestTrim() > 1);
      assertThrows(DeltaleafException.InvalidArgument.class, () -> file.read(4, read));
      assertThrows(DeltaleafException.InvalidArgument.class, () -> file.read(-1, read));
      assertThrows(DeltaleafException.InvalidArgument.class, () -> file.write(0, new byte[100]));
    }
    assertThrows(DeltaleafException.Closed.class, file::flush);
  }

  @Test
  void oneOfFixedSizeFillsUp() {
    try (Db store = Db.open(device, new Options())) {
      assertThrows(
          DeltaleafException.NoSpace.class, () -> store.put(bytes("a"), new byte[32 << 20]));
    }
  }
}
