#include <fcntl.h>
#include <sys/syscall.h>

#include <thread>

#include "io/blocks.h"
#include "io/scratch.h"
#include "io/syscall_faults.h"

namespace deltaleaf::io_test {
namespace {

class Syscalls : public testing::Test {
 protected:
  std::shared_ptr<Device> open(const FileOptions& options = {}) {
    return must_open(directory_ / "store", options, 1000);
  }

  /// A refusal lasts as long as its thread, so `body` gets a thread of its own.
  template <class Body>
  static void while_refused(long number, int error, unsigned bits, Body body) {
    bool refused = false;
    std::thread([&] {
      refused = refuse_system_call(number, error, bits);
      if (refused) body();
    }).join();
    if (!refused) GTEST_SKIP() << "needs seccomp";
  }

  ScratchDirectory directory_;
};

class RingSyscalls : public Syscalls {
 protected:
  void SetUp() override {
    if (device_->io_path() != "io_uring, O_DIRECT") GTEST_SKIP() << "needs io_uring and O_DIRECT";
  }

  std::shared_ptr<Device> device_ = open();
};

TEST_F(Syscalls, ShortReadsAndWritesAreFinished) {
  for (const bool direct : {false, true}) {
    const auto device = open({.direct_io = direct, .io_uring = false});
    const std::string io_path = device->io_path();
    SyscallFaults faults;
    faults.max_bytes = direct ? kBlockSize : 1001;
    EXPECT_TRUE(round_trip(*device, 0, 5, 2, direct ? 1 : 2));
    EXPECT_GE(faults.calls, 30);
    EXPECT_EQ(device->io_path(), io_path);
  }
}

TEST_F(Syscalls, InterruptedAndBusyCallsAreRetried) {
  const auto device = open({.io_uring = false});
  SyscallFaults faults;
  faults.call_errors = {EINTR, EAGAIN, EAGAIN, EINTR, 0, EAGAIN, EINTR, 0, EINTR};
  EXPECT_TRUE(round_trip(*device, 0, 1, 2));
  EXPECT_EQ(faults.calls, 10);
}

TEST_F(Syscalls, DeviceThatNeverMovesAByteFailsInsteadOfHanging) {
  const auto device = open();
  SyscallFaults faults;
  faults.max_bytes = 0;
  EXPECT_TRUE(fails(write_one(*device, 7, Blocks(1, 1).all()), ErrorCode::io, "write block 7"));
}

TEST_F(Syscalls, FailuresNameTheirCauseAndBlock) {
  const auto device = open();
  Blocks data(1, 1);
  SyscallFaults faults;
  for (const int error : {ENOSPC, EDQUOT, EFBIG}) {
    faults.call_errors = {error};
    EXPECT_TRUE(fails(write_one(*device, 3, data.all()), ErrorCode::no_space, "write block 3"));
  }
  faults.call_errors = {EIO};
  EXPECT_TRUE(fails(read_one(*device, 4, data.all()), ErrorCode::io, "Input/output error"));
  EXPECT_TRUE(round_trip(*device, 0, 4, 3));
}

TEST_F(Syscalls, RefusedIoUringFallsBack) {
  for (const long number : {SYS_io_uring_setup, SYS_io_uring_enter}) {
    while_refused(number, EPERM, 0, [&] {
      const auto device = open();
      EXPECT_TRUE(round_trip(*device, 0, 200, 3, static_cast<std::uint64_t>(number)));
      EXPECT_TRUE(device->io_path().starts_with("pread/pwrite, "));
    });
  }
}

TEST_F(Syscalls, RefusedDirectIoFallsBack) {
  while_refused(SYS_fcntl, EINVAL, O_DIRECT, [&] {
    const auto device = open();
    EXPECT_TRUE(device->io_path().ends_with(", buffered"));
    EXPECT_TRUE(round_trip(*device, 0, 20, 3));
  });
}

TEST_F(Syscalls, WithoutFallocateFilesStillGrowAndTrimDoesNothing) {
  while_refused(SYS_fallocate, EOPNOTSUPP, 0, [&] {
    const auto device = open();
    EXPECT_EQ(std::filesystem::file_size(directory_ / "store"), 1000 * kBlockSize);
    EXPECT_TRUE(succeeds(device->trim(std::array{BlockRange{0, 10}})));
    EXPECT_TRUE(round_trip(*device, 0, 20, 3));
  });
}

TEST_F(Syscalls, FailedFlushIsReported) {
  while_refused(SYS_fdatasync, EIO, 0,
                [&] { EXPECT_TRUE(fails(open()->flush(), ErrorCode::io, "cannot flush")); });
}

TEST_F(Syscalls, CreationSyncsTheDirectory) {
  while_refused(SYS_fsync, EIO, 0, [&] {
    EXPECT_TRUE(fails(open_file_device(directory_ / "new").status(), ErrorCode::io, "directory"));
  });
}

TEST_F(RingSyscalls, BatchIsOneSubmissionWithAdjacentRequestsMerged) {
  Blocks data(6, 1);
  SyscallFaults faults;
  ASSERT_TRUE(succeeds(device_->write(std::vector<WriteRequest>{
      {11, data.at(0)}, {50, data.at(1)}, {10, data.at(2)}, {51, data.at(3)}, {90, data.at(4)}})));
  EXPECT_EQ(faults.submissions, 1);
  EXPECT_EQ(faults.ring_entries, 3);
  EXPECT_EQ(faults.calls, 0);

  ASSERT_TRUE(succeeds(read_one(*device_, 10, data.at(5))));
  EXPECT_TRUE(text_of(data.at(5)) == text_of(data.at(2)));
  EXPECT_EQ(faults.submissions, 1);
  EXPECT_EQ(faults.calls, 1);
}

TEST_F(RingSyscalls, ShortEntriesAreFinished) {
  SyscallFaults faults;
  faults.max_bytes = kBlockSize;
  EXPECT_TRUE(round_trip(*device_, 0, 10, 3, 1));
  EXPECT_EQ(faults.ring_entries, 20);
  EXPECT_TRUE(round_trip(*device_, 0, 200, 2, 2));
}

TEST_F(RingSyscalls, InterruptedAndBusySubmissionsAreRetried) {
  SyscallFaults faults;
  faults.submit_errors = {EINTR, EAGAIN, 0, EBUSY, EINTR};
  EXPECT_TRUE(round_trip(*device_, 0, 300, 3));
  EXPECT_EQ(faults.ring_entries, 600);
  EXPECT_EQ(device_->io_path(), "io_uring, O_DIRECT");
}

TEST_F(RingSyscalls, RingThatFailsMidBatchIsDrainedAndGivenUp) {
  SyscallFaults faults;
  faults.submit_errors = {0, EPERM};
  EXPECT_TRUE(round_trip(*device_, 0, 300, 3));
  EXPECT_EQ(faults.calls, (300 - faults.ring_entries) + 600);
  EXPECT_EQ(device_->io_path(), "pread/pwrite, O_DIRECT");
}

TEST_F(RingSyscalls, DirectIoRefusedOnFirstUseFallsBack) {
  SyscallFaults faults;
  faults.call_errors = {EINVAL};
  EXPECT_TRUE(round_trip(*device_, 0, 1, 2));
  EXPECT_EQ(device_->io_path(), "io_uring, buffered");
}

}  // namespace
}  // namespace deltaleaf::io_test
