#include "drive/counters/command.h"
#include "drive/failure.h"
#include "drive/nvme/sources.h"
#include "drive/scripted_admin.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::uint64_t kPast32Bits = 0xABCD'0000'0001;

/// A drive with every standard log. Tests add a vendor, or take logs away.
class NvmeSources : public testing::Test {
 protected:
  NvmeSources() {
    set_vendor(0x1b36);
    put(admin_->name_space, 102, 2, 7);
    put(admin_->logs[0x02], 48, 16, 1000);
    put(admin_->logs[0x09], 64, 16, 30);
    put(admin_->logs[0x09], 80, 16, 40);
    put(admin_->logs[0x22], 0, 16, 5000);
    put(admin_->logs[0x22], 16, 16, 6000);
    put(admin_->logs[0xC0], 0, 16, kPast32Bits);
    put(admin_->logs[0xC0], 496, 8, 0xA4F2BFEA2810AFC5);
    put(admin_->logs[0xC0], 504, 8, 0xAFD514C97C6F4F9C);
  }

  void set_vendor(std::uint16_t vendor) { put(admin_->controller, 0, 2, vendor); }
  Identity identity(std::uint16_t pci_device = 0) {
    return read_identity(*admin_, pci_device).value();
  }
  CounterSource find(std::string_view name = "auto") {
    return find_nvme_source(admin_, identity(), name).value();
  }

  void expect_best(std::string_view name, Tally host, Tally media) {
    const CounterSource source = find();
    const Reading reading = source.read();
    EXPECT_EQ(source.name, name);
    EXPECT_EQ(std::pair(reading.host.bytes, reading.host.step), std::pair(host.bytes, host.step));
    const Tally found = reading.media.value_or(Tally{0, 0});
    EXPECT_EQ(std::pair(found.bytes, found.step), std::pair(media.bytes, media.step));
  }

  std::shared_ptr<ScriptedAdmin> admin_ = std::make_shared<ScriptedAdmin>();
};

TEST_F(NvmeSources, EachStandardLogGivesWayToTheNext) {
  expect_best("ocp", {512'000'000, 512'000}, {kPast32Bits, 1});
  admin_->logs[0xC0][511] = 0;  // Another vendor's log under the same id.
  expect_best("fdp", {5000, 1}, {6000, 1});
  admin_->logs.erase(0x22);
  expect_best("endurance-group", {30'000'000'000, 1'000'000'000}, {40'000'000'000, 1'000'000'000});
  put(admin_->logs[0x09], 80, 16, 0);
  expect_best("smart", {512'000'000, 512'000}, {0, 0});
  EXPECT_EQ(admin_->groups_asked, (std::map<int, int>{{0x02, 0}, {0x09, 7}, {0x22, 7}, {0xC0, 0}}));
  EXPECT_EQ(find("endurance-group").name, "endurance-group");
}

TEST_F(NvmeSources, CounterOfAllOnesIsUnsupported) {
  std::fill_n(admin_->logs[0xC0].begin(), 16, 0xFF);
  EXPECT_EQ(find().name, "fdp");
}

TEST_F(NvmeSources, IntelItemsAreFoundByTheirIds) {
  admin_->logs.erase(0xC0);
  Page& log = admin_->logs[0xCA];
  put(log, 0, 1, 0xAB);
  put(log, 36, 1, 0xF5);
  put(log, 41, 6, 10);
  put(log, 60, 1, 0xF4);
  put(log, 65, 6, 0x1'0000'0003);
  for (const std::uint16_t vendor : {0x8086, 0x025e}) {
    set_vendor(vendor);
    expect_best("intel", {10 << 25, 1 << 25}, {std::uint64_t{0x1'0000'0003} << 25, 1 << 25});
  }
}

TEST_F(NvmeSources, ScaleFluxGivesStepsOfAnUnknownUnit) {
  put(admin_->logs[0xCA], 137, 6, kPast32Bits);
  put(admin_->logs[0xCA], 149, 6, kPast32Bits + 5);
  for (const std::uint16_t vendor : {0xcc53, 0x1dfd}) {
    set_vendor(vendor);
    expect_best("scaleflux", {512'000'000, 512'000}, {0, 0});
    EXPECT_EQ(find().read().uncalibrated, (Steps{kPast32Bits + 5, kPast32Bits}));
  }
}

TEST_F(NvmeSources, DapuStorHasScaleFluxsCountersButNotItsCommand) {
  admin_->logs.erase(0xC0);
  put(admin_->logs[0xCA], 137, 6, 30);
  put(admin_->logs[0xCA], 149, 6, 50);
  set_vendor(0x1e3b);
  EXPECT_EQ(find().name, "dapustor");
  EXPECT_EQ(find().read().uncalibrated, (Steps{50, 30}));
  EXPECT_FALSE(read_physical_space(*admin_, identity()));
  EXPECT_EQ(admin_->capacity_queries, 0);
}

TEST_F(NvmeSources, VendorCommandsGoOnlyToTheirVendor) {
  admin_->logs[0xCA] = Page(512, 0xF4);
  EXPECT_FALSE(find_nvme_source(admin_, identity(), "scaleflux"));
  EXPECT_FALSE(find_nvme_source(admin_, identity(), "intel"));
  EXPECT_FALSE(find_nvme_source(admin_, identity(), "dapustor"));
  EXPECT_FALSE(read_physical_space(*admin_, identity()));
  EXPECT_TRUE(admin_->groups_asked.empty());
  EXPECT_EQ(admin_->capacity_queries, 0);
}

TEST_F(NvmeSources, ScaleFluxSpaceComesFromTheCommandOrElseALog) {
  set_vendor(0xcc53);
  const auto used = [&](std::uint16_t pci_device) {
    return read_physical_space(*admin_, identity(pci_device)).value().used;
  };
  for (const auto& [log, free] : {std::pair(0xC2, 90), std::pair(0xD2, 80)}) {
    put(admin_->logs[log], 80, 8, 100);
    put(admin_->logs[log], 88, 8, free);
  }
  EXPECT_EQ(used(0x0010), 10 * 512);
  EXPECT_EQ(used(0x0020), 20 * 512);
  put(admin_->capacity, 0, 8, 300);
  put(admin_->capacity, 8, 8, 9999);
  put(admin_->capacity, 16, 8, 1000);
  EXPECT_EQ(used(0x0010), 700 * 512);
}

TEST_F(NvmeSources, DeniedCommandIsNotTakenForUnsupported) {
  admin_->denied = true;
  EXPECT_TRUE(throws([&] { find(); }, "Permission denied"));
}

TEST_F(NvmeSources, IdentityIsTrimmedAndSafeToPrint) {
  const std::string_view model = "CSD\x1b[2J 3000   ";
  admin_->controller.resize(4096);
  std::ranges::copy(model, admin_->controller.begin() + 24);
  put(admin_->name_space, 33, 1, 0x09);
  EXPECT_EQ(identity().model, "CSD?[2J 3000");
  EXPECT_TRUE(identity().trimmed_reads_zeros);
}

TEST(CounterCommand, ReadsEachSpellingAlike) {
  for (const char* output :
       {"3000 1000\n", "3000\r\n1000\r\n\r\n", "\xEF\xBB\xBF 3000, 1000", "0xBB8\t0x3e8",
        "media=1000 host=3000", "Host: 3\nNAND: 1\nUnit: 1000\n", "[3000, 1000]",
        R"({"host_bytes_written":3000,"physical_bytes_written":1000})"}) {
    const Reading reading = parse_counter_output(output);
    EXPECT_EQ(reading.host.bytes, 3000) << output;
    EXPECT_EQ(reading.media.value().bytes, 1000) << output;
  }
}

TEST(CounterCommand, RefusesWhatItCouldMisread) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "printed nothing"},
      {"123", "1 values"},
      {"1 2 3", "3 values"},
      {"123,456", "'123,456'"},
      {"1.5 2", "'1.5'"},
      {"-1 2", "'-1'"},
      {"host=5G media=1", "'5g'"},
      {"99999999999999999999 1", "64 bits"},
      {"host=1", "no media count"},
      {"host=1 media", "no value for media"},
      {"host=1 host=2 media=3", "host twice"},
      {"host=1 media=2 unit=0", "unit of 0"},
      {"host=99999999999 media=2 unit=99999999999", "16 EiB"},
      {"error: no device", "unknown name 'error'"}};
  for (const auto& [output, words] : cases) {
    EXPECT_TRUE(throws([&text = output] { parse_counter_output(text); }, words)) << output;
  }
}

TEST(CounterCommand, RunsInTheShellAndInfersAScaledStep) {
  const Reading reading =
      command_source("echo $((${#DELTALEAF_DEVICE} * 4096)) '12288'", "it's $x").read();
  EXPECT_EQ(reading.host.bytes, 7 * 4096);
  EXPECT_EQ(reading.media.value().step, 4096);
  EXPECT_TRUE(throws([] { command_source("echo 1 2; exit 3", "").read(); }, "exit status 3"));
  EXPECT_TRUE(throws([] { command_source("yes", "").read(); }, "over 4 KiB"));
}

}  // namespace
}  // namespace deltaleaf::bench::drive
