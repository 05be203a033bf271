#pragma once

#include <gtest/gtest.h>

#include "support/check.h"
#include "support/data.h"
#include "support/random.h"
#include "support/stores.h"

namespace deltaleaf::test {

inline const auto kBothLayouts = testing::Values(Compression::none, Compression::zstd);

inline std::string name_of_layout(const testing::TestParamInfo<Compression>& test) {
  return std::string(to_string(test.param));
}

/// A new store with the tiny options, on a drive that can fail.
class StoreTest : public testing::Test {
 protected:
  void reopen() {
    must(db_.close());
    db_ = must(Db::open(drive_, options_));
  }

  /// Goes on with what survives a power cut.
  void crash(Survival survival = Survival::drop_all) {
    drive_ = crashed_copy(*drive_, survival);
    db_ = must(Db::open(drive_, options_));
  }

  /// For options that are fixed when a store is created.
  void recreate(std::uint64_t seed = 1) {
    drive_ = new_faulty_drive(seed);
    db_ = must(Db::open(drive_, options_));
  }

  void require_intact(const Model& expected) const {
    require_contents(db_.snapshot(), expected);
    must(db_.verify());
  }

  /// The bytes that `work` reads from the drive.
  std::uint64_t bytes_read_by(const std::function<void()>& work) const {
    const std::uint64_t before = drive_->counters().host_bytes_read;
    work();
    return drive_->counters().host_bytes_read - before;
  }

  Options options_ = tiny_options();
  Random random_{base_seed()};
  std::shared_ptr<FaultyDrive> drive_ = new_faulty_drive();
  Db db_ = must(Db::open(drive_, options_));
};

}  // namespace deltaleaf::test
