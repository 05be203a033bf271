#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "deltaleaf/db.h"
#include "deltaleaf/emulator_faults.h"
#include "support/model.h"

namespace deltaleaf::test {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr WriteOptions kUnsynced{.sync = false};

[[nodiscard]] constexpr bool is_superblock(std::uint64_t block) {
  return block == 0 || block == 64;
}

/// One clock for the whole process, which stands still unless it is set.
inline constexpr TimePoint kFirstTestTime{std::chrono::hours(24 * 20'000)};
[[nodiscard]] TimePoint test_time();
void set_test_time(TimePoint time);

/// Gives the options that clock, and an operator that appends and does not say that it is
/// associative.
[[nodiscard]] Options with_test_rules(Options options);

/// The test rules, the smallest budget, WAL and reserve, and no threads, so that I/O repeats
/// exactly. $DELTALEAF_TEST_COMPRESSION may give them another layout, by its number.
[[nodiscard]] Options tiny_options();
[[nodiscard]] Options read_only(Options options);
[[nodiscard]] std::string describe(const Options& options);

/// These do not compress, which is the fastest.
[[nodiscard]] std::shared_ptr<EmulatedDrive> new_drive();
[[nodiscard]] std::shared_ptr<FaultyDrive> new_faulty_drive(std::uint64_t seed = 1);

/// A copy of the drive as a crash at this moment would leave it.
[[nodiscard]] std::shared_ptr<FaultyDrive> crashed_copy(const FaultyDrive& drive,
                                                        Survival survival = Survival::drop_all,
                                                        std::uint64_t seed = 1);

[[nodiscard]] std::string read_blocks(Device& device, std::uint64_t block, std::uint64_t count = 1);
void write_blocks(Device& device, std::uint64_t block, std::string_view bytes);

/// Puts numbered keys from 0 on, unsynced, with values stamped `number + stamp`.
Model fill(Db& db, std::uint64_t count, std::size_t value_size, std::uint64_t stamp = 0);

/// Bulk loads the numbered keys 0, `stride`, 2 * `stride` and so on, each stamped with its number.
Model load(Db& db, std::uint64_t count, std::size_t value_size, std::uint64_t stride = 1);

/// The number in the environment variable, if it is set.
[[nodiscard]] std::uint64_t setting(const char* variable, std::uint64_t otherwise);
/// The same, but unless it is set, a build with a sanitizer does a quarter of the usual work.
[[nodiscard]] std::uint64_t workload_size(const char* variable, std::uint64_t usual);
/// Reads $DELTALEAF_TEST_SEED, which moves every seeded test to other seeds. It is 0 by default.
[[nodiscard]] std::uint64_t base_seed();

/// A new folder, which goes away with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

[[nodiscard]] std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace deltaleaf::test
