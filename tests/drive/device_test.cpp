#include <sys/sysmacros.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "drive/failure.h"
#include "drive/inspection.h"
#include "drive/probe/probe.h"
#include "drive/target/target.h"
#include "io/scratch.h"
#include "meter/drive.h"
#include "util/numbers.h"

namespace deltaleaf::bench::drive {
namespace {

namespace fs = std::filesystem;
using io_test::LoopDevice;
using io_test::read_file;
using io_test::write_file;

Fact fact(const Facts& facts, std::string_view name) {
  const auto found = std::ranges::find(facts, name, &Facts::value_type::first);
  if (found == facts.end()) throw std::out_of_range(std::string(name));
  return found->second;
}

std::string text(const Facts& facts, std::string_view name) {
  return std::get<std::string>(fact(facts, name));
}

void scribble(const std::string& device, std::uint64_t offset) {
  std::fstream(device).seekp(static_cast<std::streamoff>(offset)) << "someone's data";
}

DriveReport run_empty_job(Drive& drive) {
  drive.prepare();
  drive.begin([] { return Counters{}; }, 0);
  EXPECT_TRUE(drive.long_enough());
  return drive.end();
}

class Topology : public testing::Test {
 protected:
  /// Adds a block device to the fake sysfs, on top of those at `below`.
  dev_t add(const std::string& path, const std::vector<std::string>& below = {}) {
    const fs::path directory = root_ / "devices" / path;
    fs::create_directories(directory / "slaves");
    if (fs::path(path).has_parent_path()) write_file(directory / "partition", "1\n");
    for (const fs::path lower : below) {
      fs::create_symlink(root_ / "devices" / lower, directory / "slaves" / lower.filename());
    }
    fs::create_directories(root_ / "dev/block");
    fs::create_symlink(directory, root_ / "dev/block" / ("259:" + std::to_string(++minor_)));
    return makedev(259, minor_);
  }

  io_test::ScratchDirectory root_;
  unsigned minor_ = 0;
};

TEST_F(Topology, LeadsThroughLvmEncryptionAndPartitionsToOneDrive) {
  add("sfdv0n1");
  add("sfdv0n1/sfdv0n1p1");
  add("sfdv0n1/sfdv0n1p2");
  const dev_t volume = add("dm-0", {"sfdv0n1/sfdv0n1p1", "sfdv0n1/sfdv0n1p2"});
  const dev_t encrypted = add("dm-1", {"dm-0"});
  write_file(root_ / "devices/dm-1/dm/uuid", "CRYPT-LUKS2-1234\n");
  write_file(root_ / "devices/sfdv0n1/stat", "  1 2 3 4 5 6 70 8 9 10 11\n");
  write_file(root_ / "devices/sfdv0n1/device/vendor", "0xcc53\n");

  const Disk disk = *find_disk(volume, root_.path());
  EXPECT_EQ(disk.node, "/dev/sfdv0n1");
  EXPECT_EQ(disk.stack, "dm-0 on sfdv0n1p1 + sfdv0n1p2 on sfdv0n1");
  EXPECT_EQ(disk.bytes_written(), 70 * 512);
  EXPECT_TRUE(disk.speaks_nvme());
  EXPECT_FALSE(disk.encrypted);
  EXPECT_TRUE(find_disk(encrypted, root_.path())->encrypted);
}

TEST_F(Topology, AMultipathDiskIsCountedOnItsPaths) {
  const dev_t head = add("nvme1n1");
  write_file(root_ / "devices/nvme1n1/stat", "0 0 0 0 0 0 0 0 0 0 0\n");
  for (const auto& [name, sectors] : std::map<std::string, std::string>{{"nvme1c0n1", "30"},
                                                                        {"nvme1c12n1", "4"},
                                                                        {"nvme1c0n11", "500"},
                                                                        {"nvme11c0n1", "600"}}) {
    write_file(root_ / "class/block" / name / "stat", "1 2 3 4 5 6 " + sectors + " 8 9 10 11\n");
    write_file(root_ / "class/block" / name / "device/device/device", "0x0020\n");
  }
  const Disk disk = *find_disk(head, root_.path());
  EXPECT_EQ(disk.bytes_written(), 34 * 512);
  EXPECT_EQ(disk.pci_device(), 0x20);
}

TEST_F(Topology, SaysWhyThereIsNoOneDrive) {
  add("sda");
  add("sdb");
  EXPECT_TRUE(says(find_disk(add("md0", {"sda", "sdb"}), root_.path()).error().message(),
                   "several drives (md0 on sda + sdb)"));
  EXPECT_TRUE(says(find_disk(makedev(8, 99), root_.path()).error().message(), "8:99"));
  EXPECT_TRUE(says(find_target("/proc").why_no_disk, "it is on proc"));
}

TEST(Mounts, TheDeepestAndLatestHoldsThePath) {
  const auto source_of = [](const std::string& path) {
    std::istringstream mountinfo(
        "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        "2 1 0:30 / /my\\040data rw - tmpfs none rw\n"
        "3 2 0:31 / /my\\040data rw shared:2 master:3 - btrfs /dev/nvme0n1p2 rw\n");
    return find_mount(mountinfo, path).value().source;
  };
  EXPECT_EQ(source_of("/my data"), "/dev/nvme0n1p2");
  EXPECT_EQ(source_of("/my data/db"), "/dev/nvme0n1p2");
  EXPECT_EQ(source_of("/my database"), "/dev/sda1");
}

TEST(Settings, ThatCannotWorkAreRefusedByName) {
  const io_test::ScratchDirectory directory;
  write_file(directory / "file", "");
  const std::vector<std::pair<DriveSettings, std::string>> cases{
      {{.device = directory / "missing"}, "No such file"},
      {{.device = directory / "file"}, "none of them"},
      {{.counters = "smrt"}, "is not one of auto, off, scaleflux"},
      {{.counters = "ocp"}, "emu has no such counters"},
      {{.counter_command = "true"}, "needs a directory or block device"},
      {{.device = directory.path(), .counter_command = "echo 1"}, "1 values"},
      {{.device = directory.path(), .counters = "fake-scaleflux"}, "--counters fake-scaleflux"},
      {{.precondition = 50}, "needs a real drive"},
      {{.device = directory.path(), .precondition = 96}, "at most 95"}};
  for (const auto& [settings, words] : cases) {
    EXPECT_TRUE(throws([&bad = settings] { open_drive(bad); }, words)) << words;
  }
}

class OnLoopDevice : public testing::Test {
 protected:
  static constexpr std::uint64_t kSize = 80 * kMiB;

  void SetUp() override {
    if (!loop_) GTEST_SKIP() << io_test::kNeedsLoopDevice;
  }
  std::uint64_t kernel_count() { return find_target(loop_.path()).disk.value().bytes_written(); }

  LoopDevice loop_{kSize};
};

TEST_F(OnLoopDevice, DataAnywhereIsRefusedWithoutEraseAndLeftUnchanged) {
  for (const std::uint64_t offset : {std::uint64_t{510}, 40 * kMiB + 12345, kSize - 20}) {
    EXPECT_EQ(text(inspect({.device = loop_.path()}), "state"), "blank");
    scribble(loop_.backing_file(), offset);
    const std::uint64_t written = kernel_count();
    EXPECT_TRUE(throws([&] { open_drive({.device = loop_.path()}); }, "--erase"));
    EXPECT_TRUE(throws([&] { probe({.drive = {.device = loop_.path()}}); }, "not blank"));
    EXPECT_EQ(text(inspect({.device = loop_.path()}), "state"), "holds data");
    const auto drive = open_drive({.device = loop_.path(), .erase = true});
    EXPECT_EQ(kernel_count(), written);
    EXPECT_EQ(read_file(loop_.backing_file()).find("someone's data"), offset);
    drive->prepare();
  }
}

TEST_F(OnLoopDevice, PeerIsRefusedWithTheCommandToUse) {
  const auto drive = open_drive({.device = loop_.path()});
  drive->check("deltaleaf", false);
  EXPECT_TRUE(throws([&] { drive->check("rocksdb", true); },
                     "scripts/compare.sh --device " + loop_.path() + " --erase"));
}

TEST_F(OnLoopDevice, PreconditionFillsAndAgesOnceAndSurvivesEachJob) {
  EXPECT_TRUE(throws([&] { open_drive({.device = loop_.path(), .precondition = 25}); }, "--erase"));
  const auto drive = open_drive({.device = loop_.path(), .erase = true, .precondition = 25});
  const std::uint64_t start = kernel_count();
  drive->prepare();
  const std::uint64_t after_first = kernel_count();
  scribble(loop_.backing_file(), 30 * kMiB);
  const DriveReport report = run_empty_job(*drive);

  const std::uint64_t wiping = kernel_count() - after_first;
  EXPECT_EQ(after_first - start - wiping, 2 * kSize / 4);
  const std::string contents = read_file(loop_.backing_file());
  EXPECT_NEAR(real(kSize - std::ranges::count(contents, '\0')), real(kSize / 4), real(kSize / 400));
  EXPECT_EQ(contents.find("someone's data"), std::string::npos);
  EXPECT_EQ(fact(report.facts, "percent_full"), Fact(25.0));
  EXPECT_EQ(text(report.facts, "source"), "kernel");
}

TEST_F(OnLoopDevice, MountedIsRefusedEvenWithEraseButCanBeInspected) {
  const io_test::MountedFileSystem mount(loop_);
  if (!mount) GTEST_SKIP() << io_test::kNeedsMount;
  const DriveSettings erase{.device = loop_.path(), .erase = true};
  EXPECT_TRUE(throws([&] { open_drive(erase); }, "mounted or in use"));
  EXPECT_TRUE(throws([&] { probe({.drive = erase}); }, "mounted or in use"));
  EXPECT_EQ(text(inspect(erase), "state"), "in use");
  EXPECT_EQ(text(inspect({.device = mount.path()}), "device"), loop_.path());
}

TEST_F(OnLoopDevice, PreconditionInADirectoryFollowsASweepAndGivesItsSpaceBack) {
  const io_test::MountedFileSystem mount(loop_);
  if (!mount) GTEST_SKIP() << io_test::kNeedsMount;
  std::map<unsigned, std::unique_ptr<Drive>> sweep;
  for (const unsigned percent : {40, 0, 20, 40}) {
    std::unique_ptr<Drive>& drive = sweep[percent];
    if (!drive) drive = open_drive({.device = mount.path(), .precondition = percent});
    EXPECT_NEAR(std::get<double>(fact(run_empty_job(*drive).facts, "percent_full")), percent, 1);
  }
  sweep.clear();
  EXPECT_LT(file_system_usage(mount.path()).used, kMiB);
}

TEST_F(OnLoopDevice, ProbeNeedsAMediaCounterAndLeavesTheDeviceBlank) {
  const std::uint64_t written = kernel_count();
  EXPECT_TRUE(says(probe({.drive = {.device = loop_.path()}}).verdict, "inconclusive: the kernel"));
  EXPECT_EQ(kernel_count(), written);

  // A drive that stores what it is sent.
  const std::string command =
      "set -- $(cat /sys/block/${DELTALEAF_DEVICE#/dev/}/stat); echo host=$7 media=$7 unit=512";
  const ProbeResult result =
      probe({.drive = {.device = loop_.path(), .counter_command = command, .settle_seconds = 0.01},
             .bytes_per_row = kMiB});
  EXPECT_TRUE(
      says(result.verdict, "does not compress: 128 random bytes padded with zeros cost 4096"));
  EXPECT_EQ(result.mapping.bytes, kBlockSize);
  EXPECT_EQ(text(inspect({.device = loop_.path()}), "state"), "blank");
}

}  // namespace
}  // namespace deltaleaf::bench::drive
