// What the program around a store may do: fork, close its standard streams, and lock the file.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "deltaleaf/db.h"
#include "io/blocks.h"
#include "io/in_child.h"
#include "io/scratch.h"

namespace deltaleaf::io_test {
namespace {

namespace fs = std::filesystem;

bool standard_streams_are_closed() {
  return ::fcntl(0, F_GETFD) < 0 && ::fcntl(1, F_GETFD) < 0 && ::fcntl(2, F_GETFD) < 0;
}

bool maps_a_ring() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("io_uring") != std::string::npos) return true;
  }
  return false;
}

/// Closes every descriptor past the standard streams, and gives their numbers to one file.
void reuse_descriptors_for(const fs::path& path) {
  constexpr int kCount = 64;
  for (int fd = STDERR_FILENO + 1; fd < kCount; ++fd) ::close(fd);
  for (int fd = STDERR_FILENO + 1; fd < kCount; ++fd) ::open(path.c_str(), O_RDWR | O_CREAT, 0600);
}

bool reused_descriptors_are_open() {
  for (int fd = STDERR_FILENO + 1; fd < 64; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) return false;
  }
  return true;
}

class Guest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(::pipe(pipe_.data()), 0); }
  void TearDown() override {
    for (const int end : pipe_) ::close(end);
  }

  /// A service that is killed while a helper that it forked lives on, until the test ends.
  void kill_a_service_with_a_helper(const fs::path& path) {
    const int status = status_of_child([&] {
      Result<Db> db = Db::open(path, options_);
      if (!db || !db->put("key", "value") || !db->checkpoint()) return false;
      if (::fork() == 0) {
        ::close(pipe_[1]);
        char byte = 0;
        ::_exit(static_cast<int>(::read(pipe_[0], &byte, 1)));
      }
      return ::raise(SIGKILL) == 0;
    });
    ASSERT_TRUE(WIFSIGNALED(status));
    const Result<Db> db = Db::open(path, options_);
    ASSERT_TRUE(succeeds(db.status()));
    EXPECT_EQ(db->get("key").value(), "value");
  }

  ScratchDirectory directory_;
  fs::path path_ = directory_ / "store";
  Options options_{.memory_budget = kMinMemoryBudget, .wal_size = 256 << 10, .flush_threads = 0};
  std::array<int, 2> pipe_{-1, -1};
};

TEST_F(Guest, AFileOpensWhileTheHelperOfAKilledServiceLives) {
  kill_a_service_with_a_helper(path_);
}

TEST_F(Guest, ABlockDeviceOpensWhileTheHelperOfAKilledServiceLives) {
  const LoopDevice loop(16 << 20);
  if (!loop) GTEST_SKIP() << kNeedsLoopDevice;
  kill_a_service_with_a_helper(loop.path());
}

TEST_F(Guest, ADaemonOpensTheStoreThatItsParentHadOpen) {
  EXPECT_TRUE(holds_in_child([&] {
    Result<Db> inherited = Db::open(path_, options_);
    if (!inherited || !inherited->put("key", "value") || ::daemon(1, 1) != 0) return false;
    const bool refused = fails(inherited->put("key", "other"), ErrorCode::closed);
    Result<Db> own = Db::open(path_, options_);
    const bool works = refused && own && own->get("key").value() == "value" && own->close();
    return ::write(pipe_[1], &works, 1) == 1;
  }));
  ::close(std::exchange(pipe_[1], -1));
  bool works = false;
  EXPECT_EQ(::read(pipe_[0], &works, 1), 1);
  EXPECT_TRUE(works);
}

TEST_F(Guest, AChildHasNoPartOfADeviceInUseAndLeavesReusedNumbersAlone) {
  auto device = must_open(path_, {}, 64);
  ASSERT_TRUE(round_trip(*device, 0, 10, 3));
  const std::string before = read_file(path_);
  EXPECT_TRUE(holds_in_child([&] {
    reuse_descriptors_for(directory_ / "other");
    const bool refused =
        fails(write_one(*device, 0, Blocks(1, 7).all()), ErrorCode::closed, "fork") &&
        fails(device->resize(1), ErrorCode::closed) &&
        fails(device->trim(std::array{BlockRange{0, 64}}), ErrorCode::closed) &&
        fails(device->flush(), ErrorCode::closed);
    const bool has_ring = maps_a_ring();
    device.reset();
    return refused && !has_ring && reused_descriptors_are_open();
  }));
  EXPECT_EQ(read_file(directory_ / "other"), "");
  EXPECT_EQ(read_file(path_), before);
  EXPECT_TRUE(round_trip(*device, 0, 10, 3, 2));
}

TEST_F(Guest, AnInheritedDeviceNoticesThatItsNumberWasReused) {
  auto device = must_open(path_, {}, 64);
  EXPECT_TRUE(holds_in_child([&] {
    reuse_descriptors_for(directory_ / "other");
    const bool refused = fails(write_one(*device, 0, Blocks(1, 7).all()), ErrorCode::closed);
    device.reset();
    return refused && reused_descriptors_are_open();
  }));
  EXPECT_EQ(read_file(directory_ / "other"), "");
}

TEST_F(Guest, NoDescriptorTakesAStandardStreamsNumberEvenForAMoment) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "The sanitizers open pipes of their own, which take those numbers.";
#endif
  EXPECT_TRUE(holds_in_child([&] {
    for (const int stream : {0, 1, 2}) ::close(stream);
    // Another thread prints all the while, and must be told each time that the stream is closed.
    std::atomic<bool> printed = false;
    const std::jthread printer([&](const std::stop_token& stop) {
      for (int turn = 0; !stop.stop_requested(); ++turn) {
        // ThreadSanitizer would report the very race that is wanted here, if it saw the call.
        if (::syscall(SYS_write, turn % 3, "x", 1) >= 0 || errno != EBADF) printed = true;
      }
    });
    for (int round = 0; round < 5; ++round) {
      const fs::path path = directory_ / std::to_string(round);
      const Result<Db> db = Db::open(path, options_);
      bool closed = db && standard_streams_are_closed();
      const Progress look = [&](auto, auto) { closed = closed && standard_streams_are_closed(); };
      if (!closed || !db->backup(path.string() + ".copy", look) || !closed) return false;
    }
    return !printed;
  }));
}

// Release 1.0.0 takes flock(2) on the file: exclusive to write, and shared to read.
TEST_F(Guest, TheLockIsTheOneThatEarlierReleasesTake) {
  must_open(path_);
  for (const bool earlier_reads : {false, true}) {
    for (const bool this_reads : {false, true}) {
      const int earlier = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
      const int operation = (earlier_reads ? LOCK_SH : LOCK_EX) | LOCK_NB;
      const bool may_share = earlier_reads && this_reads;
      auto device = must_open(path_, {.read_only = this_reads});
      EXPECT_EQ(::flock(earlier, operation) == 0, may_share);
      device.reset();
      ASSERT_EQ(::flock(earlier, operation), 0);
      const Status opened = open_file_device(path_, {.read_only = this_reads}).status();
      EXPECT_TRUE(may_share ? succeeds(opened) : fails(opened, ErrorCode::locked));
      ::close(earlier);
    }
  }
}

}  // namespace
}  // namespace deltaleaf::io_test
