#include <gtest/gtest.h>

#include <future>

#include "support/check.h"
#include "support/data.h"
#include "support/stores.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

TEST(BlockedRead, OfOneWritersColdBranchLetsOtherWritersCommit) {
  // Only a store that fails the test waits this long.
  constexpr std::chrono::seconds kPatience{10};
  constexpr std::uint64_t kKeys = 2000;
  const Options options{.memory_budget = 8 * kMiB, .page_size = 4 * kKiB};
  // Long separators make many levels.
  const auto key = [](std::uint64_t index) { return std::string(1000, '.') + numbered_key(index); };
  const auto drive = new_drive();
  {
    Db db = must(Db::open(drive, options));
    BulkLoader loader = must(db.begin_bulk_load());
    for (std::uint64_t i = 0; i < kKeys; ++i) must(loader.put(key(i), stamped_value(i, 500)));
    must(loader.commit());
  }

  std::atomic<bool> block_next = false;
  std::promise<void> blocked;
  std::promise<void> released;
  const auto device = std::make_shared<WatchedDevice>(drive);
  device->before_read = [&](const ReadRequest&) {
    if (block_next.exchange(false)) {
      blocked.set_value();
      released.get_future().wait();
    }
    return Status{};
  };
  Db db = must(Db::open(device, options));
  must(db.put(key(0), "This loads the branches above the first key."));

  block_next = true;
  auto cold = std::async(std::launch::async, [&] { must(db.put(key(kKeys - 1), "cold")); });
  EXPECT_EQ(blocked.get_future().wait_for(kPatience), std::future_status::ready);
  auto others = std::async(std::launch::async, [&] {
    must(db.put(key(0), "warm"));
    Transaction transaction = db.begin_transaction();
    must(transaction.put(key(kKeys / 3), "under another cold branch"));
    must(transaction.commit());
  });
  EXPECT_EQ(others.wait_for(kPatience), std::future_status::ready);
  released.set_value();
  cold.get();
  others.get();
  EXPECT_EQ(must(db.get(key(0))), "warm");
  EXPECT_EQ(must(db.get(key(kKeys - 1))), "cold");
}

}  // namespace
}  // namespace deltaleaf::test
