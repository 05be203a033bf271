#include <gtest/gtest.h>

#include <array>

#include "bench/scratch.h"
#include "engines/deltaleaf_hook.h"
#include "engines/rocksdb_hook.h"
#include "engines/wiredtiger_hook.h"

namespace deltaleaf::bench {
namespace {

// Blocks of every kind: zeros, a short record then zeros, half zeros, and all random.
std::string mixed_blocks() {
  std::string bytes;
  for (const std::size_t random : {0, 128, 2048, 4096}) {
    bytes += random_bytes(random, random) + std::string(kBlockSize - random, '\0');
  }
  return bytes;
}

void write_to_device(Device& device, const std::string& bytes) {
  const WriteRequest request{0, std::as_bytes(std::span(bytes))};
  ASSERT_TRUE(device.resize(bytes.size() / kBlockSize));
  ASSERT_TRUE(device.write({&request, 1}));
  ASSERT_TRUE(device.flush());
}

void write_through_deltaleaf(Meter& meter, const std::string& path, const std::string& bytes) {
  write_to_device(*open_metered_device(path, {}, meter), bytes);
}

void write_through_rocksdb(Meter& meter, const std::string& path, const std::string& bytes) {
  std::unique_ptr<rocksdb::FSWritableFile> file;
  const auto system = make_rocksdb_file_system(meter);
  ASSERT_TRUE(system->NewWritableFile(path, {}, &file, nullptr).ok());
  for (std::size_t at = 0; at < bytes.size(); at += 1000) {
    ASSERT_TRUE(file->Append(bytes.substr(at, 1000), {}, nullptr).ok());
  }
  ASSERT_TRUE(file->Sync({}, nullptr).ok());
  ASSERT_TRUE(file->Close({}, nullptr).ok());
}

template <bool kDirect>
void write_through_wiredtiger(Meter& meter, const std::string& path, const std::string& bytes) {
  WiredTigerFileSystem system(meter, kDirect);
  WT_FILE_HANDLE* file = nullptr;
  ASSERT_EQ(system.fs_open_file(&system, nullptr, path.c_str(), WT_FS_OPEN_FILE_TYPE_DATA,
                                WT_FS_OPEN_CREATE, &file),
            0);
  EXPECT_EQ(file->fh_write(file, nullptr, 0, bytes.size(), bytes.data()), 0);
  EXPECT_EQ(file->fh_sync(file, nullptr), 0);
  EXPECT_EQ(file->close(file, nullptr), 0);
}

TEST(Hooks, TheSameBytesCostTheSameThroughEachHookAndOnTheEmulatedDrive) {
  const std::string bytes = mixed_blocks();
  for (const Packing& packing :
       {Packing{}, Packing{.codec = Codec::deflate, .rounding = 64, .block_overhead = 8}}) {
    const std::shared_ptr<EmulatedDrive> drive = EmulatedDrive::create({packing}).value();
    write_to_device(*drive, bytes);
    const EmulatorCounters expected = drive->counters();
    ASSERT_GT(expected.physical_bytes_written, 128 + 2048 + 4096U);
    ASSERT_LT(expected.physical_bytes_written, 2 * kBlockSize);

    for (const auto write : {write_through_deltaleaf, write_through_rocksdb,
                             write_through_wiredtiger<false>, write_through_wiredtiger<true>}) {
      const Scratch scratch;
      Meter meter(packing);
      write(meter, scratch.path() / "file", bytes);
      EXPECT_EQ(meter.counters().host_bytes_written, expected.host_bytes_written);
      EXPECT_EQ(meter.counters().physical_bytes_written, expected.physical_bytes_written);
      EXPECT_EQ(meter.space(scratch.path()).physical, expected.physical_space);
    }
  }
}

TEST(Hooks, ATrimFreesFlashOnlyIfItReachesTheDrive) {
  constexpr std::uint64_t kBlocks = 1024;
  for (const StoreKind store : {StoreKind::file, StoreKind::raw}) {
    const Scratch scratch;
    Meter meter(Packing{});
    const auto device = open_metered_device(scratch.path() / "file", {}, meter, store);
    write_to_device(*device, random_bytes(kBlocks * kBlockSize, 1));
    const std::array<BlockRange, 2> small_and_large = {{{8, 1}, {kBlocks / 2, kBlocks / 2}}};
    ASSERT_TRUE(device->trim(small_and_large));

    // The next process sees only the holes, and must come to the same figure.
    Meter reopened(Packing{});
    reopened.adopt(scratch.path());
    const std::uint64_t held = meter.space(scratch.path()).physical;
    EXPECT_EQ(held, reopened.space(scratch.path()).physical);
    EXPECT_EQ(held / kBlockSize, kBlocks / 2 - (store == StoreKind::raw ? 1 : 0));
  }
}

}  // namespace
}  // namespace deltaleaf::bench
