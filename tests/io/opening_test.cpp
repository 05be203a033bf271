#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/blocks.h"
#include "io/in_child.h"
#include "io/path_kind.h"
#include "io/scratch.h"

namespace deltaleaf::io_test {
namespace {

namespace fs = std::filesystem;

Status try_open(const fs::path& path, const FileOptions& options = {}) {
  return open_file_device(path, options).status();
}

class Opening : public testing::Test {
 protected:
  ScratchDirectory directory_;
  fs::path path_ = directory_ / "store";
};

TEST_F(Opening, MissingPathIsNotFoundUnlessItMayBeCreated) {
  EXPECT_TRUE(fails(try_open(path_, {.create_if_missing = false}), ErrorCode::not_found, "store"));
  EXPECT_TRUE(fails(try_open(path_, {.read_only = true}), ErrorCode::not_found));
  EXPECT_TRUE(fails(try_open(path_ / "below"), ErrorCode::not_found));
  EXPECT_FALSE(fs::exists(path_));
  EXPECT_EQ(must_open(path_)->block_count(), 0);
  EXPECT_TRUE(fs::is_regular_file(path_));
}

TEST_F(Opening, OtherKindsOfPathAreRefusedByName) {
  ASSERT_EQ(::mkfifo(path_.c_str(), 0600), 0);
  for (const bool read_only : {false, true}) {
    const FileOptions options{.read_only = read_only};
    const ErrorCode code = ErrorCode::invalid_argument;
    EXPECT_TRUE(fails(try_open(path_, options), code, "is a FIFO"));
    EXPECT_TRUE(fails(try_open(directory_.path(), options), code, "is a directory"));
    EXPECT_TRUE(fails(try_open("/dev/null", options), code, "is a character device"));
    EXPECT_TRUE(fails(try_open("", options), code, "empty"));
  }
}

TEST_F(Opening, NvmeControllerListsItsNamespaces) {
  for (const char* entry : {"nvme0n2", "nvme0c3n1", "ng0n1", "numa_node", "model"}) {
    fs::create_directory(directory_ / entry);
  }
  EXPECT_EQ(internal::nvme_namespaces(directory_.path()),
            (std::vector<std::string>{"/dev/nvme0n1", "/dev/nvme0n2"}));
}

TEST_F(Opening, SecondOpenIsRefusedAndTheFirstKeepsItsLock) {
  auto first = must_open(path_);
  EXPECT_TRUE(fails(try_open(path_), ErrorCode::locked, "in use"));
  EXPECT_TRUE(fails(try_open(path_, {.read_only = true}), ErrorCode::locked, "a writer"));
  EXPECT_TRUE(holds_in_child([&] { return fails(try_open(path_), ErrorCode::locked); }));
  first.reset();
  EXPECT_TRUE(succeeds(try_open(path_)));
}

TEST_F(Opening, ReadersShareAndChangeNothing) {
  const std::string contents(2 * kBlockSize, 'x');
  write_file(path_, contents);
  const auto reader = must_open(path_, {.read_only = true});
  EXPECT_TRUE(succeeds(try_open(path_, {.read_only = true})));
  EXPECT_TRUE(fails(try_open(path_), ErrorCode::locked));
  Blocks data(1, 1);
  EXPECT_TRUE(fails(write_one(*reader, 0, data.all()), ErrorCode::read_only));
  EXPECT_TRUE(fails(reader->trim(std::array{BlockRange{0, 1}}), ErrorCode::read_only));
  EXPECT_TRUE(fails(reader->resize(1), ErrorCode::read_only));
  EXPECT_TRUE(succeeds(reader->flush()));
  EXPECT_TRUE(read_file(path_) == contents);
}

TEST_F(Opening, ForkedChildLeavesTheLockAndTheRingsAlone) {
  auto device = must_open(path_, {}, 64);
  const std::string io_path = device->io_path();
  EXPECT_TRUE(holds_in_child([&] {
    const bool works = round_trip(*device, 0, 10, 3);
    device.reset();
    return works;
  }));
  EXPECT_TRUE(fails(try_open(path_), ErrorCode::locked));
  EXPECT_TRUE(round_trip(*device, 0, 10, 3, 2));
  EXPECT_EQ(device->io_path(), io_path);
}

TEST_F(Opening, ClosingUnlocksWhileAForkedChildLives) {
  auto device = must_open(path_);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  device.reset();
  EXPECT_TRUE(succeeds(try_open(path_)));
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST_F(Opening, DescriptorClosesOnExecAndIsNoStandardStream) {
  EXPECT_TRUE(holds_in_child([&] {
    ::close(STDIN_FILENO);
    const auto device = must_open(path_, {.io_uring = false});
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
      std::error_code ignored;
      if (!fs::equivalent(entry.path(), path_, ignored)) continue;
      const int fd = std::stoi(entry.path().filename());
      return fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == FD_CLOEXEC;
    }
    return false;
  }));
}

TEST_F(Opening, BlockDeviceIsExclusiveAndFreeAgainAtOnce) {
  const LoopDevice loop(1 << 20);
  if (!loop) GTEST_SKIP() << kNeedsLoopDevice;
  auto writer = must_open(loop.path());
  EXPECT_TRUE(round_trip(*writer, 0, 10, 3));
  EXPECT_TRUE(fails(try_open(loop.path()), ErrorCode::locked, "mounted or in use"));
  EXPECT_TRUE(fails(try_open(loop.path(), {.read_only = true}), ErrorCode::locked));
  writer.reset();
  const int claim = ::open(loop.path().c_str(), O_RDONLY | O_EXCL | O_CLOEXEC);
  EXPECT_GE(claim, 0);
  ::close(claim);

  const auto reader = must_open(loop.path(), {.read_only = true});
  EXPECT_TRUE(succeeds(try_open(loop.path(), {.read_only = true})));
  EXPECT_TRUE(fails(try_open(loop.path()), ErrorCode::locked));
}

TEST_F(Opening, MountedBlockDeviceIsRefused) {
  const LoopDevice loop(16 << 20);
  const MountedFileSystem mount(loop);
  if (!mount) GTEST_SKIP() << kNeedsMount;
  EXPECT_TRUE(fails(try_open(loop.path()), ErrorCode::locked, "mounted"));
  EXPECT_TRUE(fails(try_open(loop.path(), {.read_only = true}), ErrorCode::locked, "mounted"));
}

}  // namespace
}  // namespace deltaleaf::io_test
