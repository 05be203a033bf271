#include <gtest/gtest.h>

#include "support/check.h"
#include "support/ledger.h"
#include "support/stores.h"
#include "support/threads.h"

namespace deltaleaf::test {
namespace {

TEST(Refresh, ThreadsShareAReaderThatFollowsAWriter) {
  const TempDir dir;
  const Ledger ledger(1, 300);
  Db writer = must(Db::open(dir / "store", tiny_options()));
  Db reader = must(Db::open(dir / "store", read_only({.memory_budget = 4 * kMiB})));
  std::atomic<std::uint64_t> synced = 0;
  std::atomic<std::uint64_t> refreshes = 0;
  std::atomic<bool> done = false;
  const auto write = [&] {
    for (std::uint64_t entry = 1; !done && (entry < 400 || refreshes < 40); ++entry) {
      must(ledger.write(writer, 0, entry, {.sync = entry % 4 == 0}));
      if (entry % 4 == 0) synced = entry;
      if (entry % 50 == 0) must(writer.checkpoint());
    }
    done = true;
  };
  run_threads(
      4,
      [&](unsigned thread) {
        if (thread == 0) return write();
        for (std::uint64_t seen = 0; !done;) {
          if (thread != 1) {
            seen = std::max<std::uint64_t>(seen, synced);
            must(reader.refresh());
            ++refreshes;
          }
          must(reader.get("some key"));
          const std::uint64_t found = ledger.audit(reader.snapshot())[0];
          require(found >= std::exchange(seen, found),
                  "a reader has what was synced, and keeps it");
        }
      },
      &done);
  must(reader.verify());
}

}  // namespace
}  // namespace deltaleaf::test
