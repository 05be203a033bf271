#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "io/blocks.h"
#include "io/scratch.h"

namespace deltaleaf::io_test {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kBlocksIn4GiB = std::uint64_t{1} << 20;

std::uint64_t allocated_blocks(const fs::path& path) {
  struct stat info{};
  ::stat(path.c_str(), &info);
  return static_cast<std::uint64_t>(info.st_blocks) * 512 / kBlockSize;
}

class EveryIoPath : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  static FileOptions options() {
    return {.direct_io = std::get<0>(GetParam()), .io_uring = std::get<1>(GetParam())};
  }
  std::shared_ptr<Device> open(std::uint64_t blocks = 0) {
    return must_open(path_, options(), blocks);
  }

  ScratchDirectory directory_;
  fs::path path_ = directory_ / "store";
};

INSTANTIATE_TEST_SUITE_P(DirectAndRing, EveryIoPath,
                         testing::Combine(testing::Bool(), testing::Bool()));

TEST_P(EveryIoPath, BatchesOfAnySizeRoundTrip) {
  const auto device = open(1200);
  for (const std::size_t count : {0, 1, 2, 128, 129, 400}) {
    EXPECT_TRUE(round_trip(*device, 0, count, 3, count + 1)) << count << " apart";
    EXPECT_TRUE(round_trip(*device, 0, count, 2, count + 2)) << count << " adjacent";
  }
  EXPECT_TRUE(succeeds(device->flush()));
}

TEST_P(EveryIoPath, BlocksLandAtTheirOffsetsPast4GiB) {
  write_file(path_, "");
  fs::resize_file(path_, (kBlocksIn4GiB + 64) * kBlockSize);
  const auto device = open();
  Blocks data(2, 7);
  ASSERT_TRUE(succeeds(device->write(std::array{WriteRequest{kBlocksIn4GiB + 3, data.at(0)},
                                                WriteRequest{kBlocksIn4GiB + 5, data.at(1)}})));
  std::string found(kBlockSize, '?');
  const int fd = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  EXPECT_EQ(::pread(fd, found.data(), kBlockSize, (kBlocksIn4GiB + 5) * kBlockSize), kBlockSize);
  ::close(fd);
  EXPECT_TRUE(found == text_of(data.at(1)));
  EXPECT_TRUE(round_trip(*device, kBlocksIn4GiB - 9, 10, 2));
}

TEST_P(EveryIoPath, UnalignedMemoryWorksAndKeepsThePath) {
  const auto device = open(200);
  const std::string io_path = device->io_path();
  Blocks written(103, 1);
  Blocks read(103, 2);
  const auto odd = [](Blocks& blocks) { return blocks.all().subspan(3, 100 * kBlockSize); };
  ASSERT_TRUE(succeeds(device->write(
      std::array{WriteRequest{5, odd(written)}, WriteRequest{105, written.at(102)}})));
  ASSERT_TRUE(succeeds(
      device->read(std::array{ReadRequest{5, odd(read)}, ReadRequest{105, read.at(102)}})));
  EXPECT_TRUE(text_of(odd(read)) == text_of(odd(written)));
  EXPECT_TRUE(text_of(read.at(102)) == text_of(written.at(102)));
  EXPECT_EQ(device->io_path(), io_path);
}

TEST_P(EveryIoPath, PartialLastBlockReadsPaddedWithZeros) {
  for (const std::size_t tail : {1, 512, 4095}) {
    write_file(path_, std::string(2 * kBlockSize + tail, 'x'));
    const auto device = open();
    const std::string io_path = device->io_path();
    const std::string last = std::string(tail, 'x') + std::string(kBlockSize - tail, '\0');
    ASSERT_EQ(device->block_count(), 3);
    Blocks read(5, 1);
    ASSERT_TRUE(succeeds(read_one(*device, 0, read.at(0, 3))));
    EXPECT_TRUE(text_of(read.at(2)) == last);
    ASSERT_TRUE(
        succeeds(device->read(std::array{ReadRequest{0, read.at(3)}, ReadRequest{2, read.at(4)}})));
    EXPECT_TRUE(text_of(read.at(4)) == last);
    EXPECT_EQ(fs::file_size(path_), 2 * kBlockSize + tail);
    EXPECT_EQ(device->io_path(), io_path);
  }
}

TEST_P(EveryIoPath, FileCutWhileOpenIsCorruption) {
  const auto device = open(8);
  fs::resize_file(path_, 2 * kBlockSize);
  Blocks read(2, 1);
  EXPECT_TRUE(fails(read_one(*device, 1, read.all()), ErrorCode::corruption, "was cut"));
  EXPECT_TRUE(
      fails(device->read(std::array{ReadRequest{0, read.at(0)}, ReadRequest{6, read.at(1)}}),
            ErrorCode::corruption, "was cut"));
}

TEST_P(EveryIoPath, MoreThreadsThanRingsShareOneDevice) {
  constexpr std::uint64_t kThreads = 24;
  const auto device = open(kThreads * 30);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (std::uint64_t t = 0; t < kThreads; ++t) {
    threads.emplace_back([&device, t] {
      for (std::uint64_t round = 1; round <= 4; ++round) {
        EXPECT_TRUE(round_trip(*device, t * 30, 10, 3, t * 10 + round));
      }
    });
  }
}

TEST_P(EveryIoPath, BlockDevicesWorkWithEitherSectorSize) {
  for (const std::uint32_t sector_size : {512, 4096}) {
    const LoopDevice loop((kBlocksIn4GiB + 64) * kBlockSize + 1024, sector_size);
    if (!loop) GTEST_SKIP() << kNeedsLoopDevice;
    const auto device = must_open(loop.path(), options());
    EXPECT_EQ(device->block_count(), kBlocksIn4GiB + 64);
    EXPECT_TRUE(round_trip(*device, kBlocksIn4GiB - 64, 64, 2));
    EXPECT_EQ(device->io_path().ends_with("O_DIRECT"), options().direct_io);
    ASSERT_TRUE(succeeds(device->flush()));

    EXPECT_TRUE(fails(device->resize(device->block_count() + 1), ErrorCode::no_space));
    EXPECT_TRUE(succeeds(device->resize(1)));
    EXPECT_EQ(device->block_count(), kBlocksIn4GiB + 64);

    EXPECT_GE(allocated_blocks(loop.backing_file()), 128);
    EXPECT_TRUE(succeeds(device->trim(std::array{BlockRange{kBlocksIn4GiB - 64, 128}})));
    EXPECT_LT(allocated_blocks(loop.backing_file()), 8);
  }
}

TEST_P(EveryIoPath, FullDiskIsNoSpaceUntilSpaceReturns) {
  const LoopDevice loop(16 << 20);
  const MountedFileSystem mount(loop);
  if (!mount) GTEST_SKIP() << kNeedsMount;
  const auto device = must_open(mount.path() / "store", options(), 600);
  EXPECT_TRUE(fails(device->resize(100'000), ErrorCode::no_space, "No space left"));
  EXPECT_EQ(device->block_count(), 600);
  EXPECT_EQ(fs::file_size(mount.path() / "store"), 600 * kBlockSize);

  ASSERT_TRUE(succeeds(device->trim(std::array{BlockRange{0, 600}})));
  ASSERT_TRUE(succeeds(device->flush()));
  write_file(mount.path() / "filler", std::string(16 << 20, 'x'));
  Blocks data(512, 1);
  const std::array batch{WriteRequest{0, data.at(0, 256)}, WriteRequest{300, data.at(256, 256)}};
  EXPECT_TRUE(fails(device->write(batch), ErrorCode::no_space, "cannot write block"));
  fs::remove(mount.path() / "filler");
  EXPECT_TRUE(round_trip(*device, 0, 100, 3));
}

class FileDevice : public testing::Test {
 protected:
  ScratchDirectory directory_;
  fs::path path_ = directory_ / "store";
};

TEST_F(FileDevice, ResizeReservesSpaceAndShrinks) {
  const auto device = must_open(path_, {}, 256);
  EXPECT_EQ(fs::file_size(path_), 256 * kBlockSize);
  EXPECT_GE(allocated_blocks(path_), 256);
  ASSERT_TRUE(succeeds(device->resize(10)));
  EXPECT_EQ(device->block_count(), 10);
  EXPECT_EQ(fs::file_size(path_), 10 * kBlockSize);
  EXPECT_TRUE(fails(device->resize(UINT64_MAX), ErrorCode::no_space));
}

TEST_F(FileDevice, FileSizeLimitIsNoSpaceAndRaisesNoSignal) {
  const auto device = must_open(path_);
  rlimit original{};
  ::getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{10 * kBlockSize, original.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &small);
  const Status within = device->resize(10);
  const Status beyond = device->resize(11);
  ::setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_TRUE(succeeds(within));
  EXPECT_TRUE(fails(beyond, ErrorCode::no_space, "too large"));
}

TEST_F(FileDevice, TrimPunchesOnlyItsLongRanges) {
  const auto device = must_open(path_, {}, 400);
  Blocks data(400, 1);
  ASSERT_TRUE(succeeds(write_one(*device, 0, data.all())));
  const std::vector<BlockRange> ranges{{350, 12}, {1, 200}, {150, 151}, {305, 0}};
  ASSERT_TRUE(succeeds(device->trim(ranges)));
  std::ranges::fill(data.at(1, 300), std::byte{0});
  EXPECT_TRUE(read_file(path_) == text_of(data.all()));
  EXPECT_LT(allocated_blocks(path_), 110);
}

TEST_F(FileDevice, BadRequestsAreRefusedBeforeAnyIsRun) {
  const auto device = must_open(path_, {}, 4);
  Blocks data(2, 1);
  for (const WriteRequest& bad : {WriteRequest{3, data.all()}, WriteRequest{UINT64_MAX, data.all()},
                                  WriteRequest{1, data.all().first(100)}}) {
    EXPECT_TRUE(fails(device->write(std::array{WriteRequest{0, data.at(0)}, bad}),
                      ErrorCode::invalid_argument));
  }
  EXPECT_TRUE(fails(read_one(*device, 4, data.at(0)), ErrorCode::invalid_argument, "the end"));
  EXPECT_TRUE(
      fails(device->trim(std::array{BlockRange{1, UINT64_MAX}}), ErrorCode::invalid_argument));
  EXPECT_TRUE(read_file(path_) == std::string(4 * kBlockSize, '\0'));
}

TEST_F(FileDevice, BufferedOpenDropsCachedPages) {
  const LoopDevice loop(16 << 20);
  const MountedFileSystem mount(loop);
  if (!mount) GTEST_SKIP() << kNeedsMount;
  const fs::path path = mount.path() / "store";
  write_file(path, std::string(kBlockSize, 'x'));
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  ::fsync(fd);
  void* const page = ::mmap(nullptr, kBlockSize, PROT_READ, MAP_SHARED, fd, 0);
  const auto cached = [page] {
    unsigned char state = 0;
    return ::mincore(page, kBlockSize, &state) == 0 && (state & 1) != 0;
  };
  EXPECT_TRUE(cached());
  must_open(path, {.direct_io = false});
  EXPECT_FALSE(cached());
  ::munmap(page, kBlockSize);
  ::close(fd);
}

}  // namespace
}  // namespace deltaleaf::io_test
