#include "io/partial_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "io/blocks.h"
#include "io/in_child.h"
#include "io/scratch.h"
#include "io/syscall_faults.h"
#include "io/temporary_name.h"

namespace deltaleaf::io_test {
namespace {

namespace fs = std::filesystem;
using internal::PartialFile;
using internal::permissions_of;

/// Runs each test on a file system with nameless files, and as on one without.
class Partial : public testing::TestWithParam<bool> {
 protected:
  void TearDown() override { ::umask(umask_); }

  static bool nameless() { return GetParam(); }

  /// The refusal lasts as long as its thread, so the file is made on a thread of its own.
  Result<PartialFile> create(std::uint32_t mode = 0600) const {
    std::optional<Result<PartialFile>> file;
    std::thread([&] {
      if (!nameless()) refuse_system_call(SYS_openat, EOPNOTSUPP, O_TMPFILE & ~O_DIRECTORY);
      file.emplace(PartialFile::create(path_, {.mode = mode}));
    }).join();
    return std::move(*file);
  }

  [[nodiscard]] std::ptrdiff_t names() const {
    return std::distance(fs::directory_iterator(directory_.path()), {});
  }

  mode_t umask_ = ::umask(027);
  ScratchDirectory directory_;
  fs::path path_ = directory_ / "copy";
};

TEST_P(Partial, GetsItsNameAndExactModeWhenPublished) {
  for (const std::uint32_t mode : {0600, 0400, 0666}) {
    PartialFile file = create(mode).value();
    Blocks block(1, mode);
    ASSERT_TRUE(succeeds(file.device()->resize(1)));
    ASSERT_TRUE(succeeds(write_one(*file.device(), 0, block.all())));
    EXPECT_FALSE(fs::exists(path_));
    for (const auto& entry : fs::directory_iterator(directory_.path())) {
      EXPECT_EQ(permissions_of(entry.path()).value(), mode);
    }
    ASSERT_TRUE(succeeds(file.publish()));
    EXPECT_EQ(names(), 1);
    EXPECT_EQ(permissions_of(path_).value(), mode);
    EXPECT_EQ(read_file(path_), text_of(block.all()));
    fs::remove(path_);
  }
}

TEST_P(Partial, LeavesNothingUnlessPublished) {
  {
    const PartialFile file = create().value();
    EXPECT_EQ(names(), nameless() ? 0 : 1);
    internal::remove_temporary_names();
    EXPECT_EQ(names(), 0);
  }
  EXPECT_TRUE(create());
  EXPECT_EQ(names(), 0);
}

TEST_P(Partial, ReplacesNothing) {
  {
    PartialFile file = create().value();
    write_file(path_, "came first");
    EXPECT_TRUE(fails(file.publish(), ErrorCode::invalid_argument, "exists"));
  }
  EXPECT_TRUE(fails(create().status(), ErrorCode::invalid_argument, "a copy needs a new path"));
  EXPECT_EQ(read_file(path_), "came first");
  fs::remove(path_);
  fs::create_symlink("nowhere", path_);
  EXPECT_TRUE(fails(create().status(), ErrorCode::invalid_argument, "exists"));
  EXPECT_EQ(names(), 1);
}

TEST_P(Partial, AForkedChildLeavesItToTheParent) {
  std::optional<PartialFile> file = create().value();
  EXPECT_TRUE(holds_in_child([&] {
    const bool published = file->publish().ok();
    file.reset();
    return !published;
  }));
  EXPECT_TRUE(succeeds(file->publish()));
}

TEST_P(Partial, TakesTheLongestNameAndRefusesBadInputAtOnce) {
  path_ = directory_ / std::string(255, 'n');
  EXPECT_TRUE(fails(create(01000).status(), ErrorCode::invalid_argument, "0777"));
  EXPECT_TRUE(succeeds(create().value().publish()));
  path_ += "n";
  EXPECT_TRUE(fails(create().status(), ErrorCode::invalid_argument, "too long"));
  path_ = directory_ / "missing/copy";
  EXPECT_TRUE(fails(create().status(), ErrorCode::not_found, "missing/copy"));
}

INSTANTIATE_TEST_SUITE_P(Io, Partial, testing::Bool(),
                         [](const auto& test) { return test.param ? "nameless" : "named"; });

TEST(NamelessFile, VanishesWithAKilledProcess) {
  const ScratchDirectory directory;
  const int status = status_of_child([&] {
    const Result<PartialFile> file = PartialFile::create(directory / "copy", {});
    return file && file->device()->resize(16) && ::raise(SIGKILL) == 0;
  });
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_TRUE(fs::is_empty(directory.path()));
}

}  // namespace
}  // namespace deltaleaf::io_test
