#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/db.h"
#include "support/model.h"

namespace deltaleaf::test {

/// A model for many threads. Each writer commits its entries 1, 2, 3 and so on. An entry puts or
/// removes one key, and records its own number, so the numbers alone say what a store must hold.
/// The writers' keys lie among each other's, in the default tree.
class Ledger {
 public:
  Ledger(unsigned writers, std::uint64_t keys_per_writer)
      : writers_(writers), keys_per_writer_(keys_per_writer) {}

  Status write(Db& db, unsigned writer, std::uint64_t entry, WriteOptions options) const;
  /// Requires the writer's own get to show the entry that it just wrote.
  void require_latest(const Db& db, unsigned writer, std::uint64_t entry) const;
  /// Requires whole entries, in order, and returns the number of each writer's last one.
  std::vector<std::uint64_t> audit(const Snapshot& snapshot) const;

 private:
  [[nodiscard]] std::string key_of(unsigned writer, std::uint64_t entry) const;

  unsigned writers_;
  std::uint64_t keys_per_writer_;
};

}  // namespace deltaleaf::test
