#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "deltaleaf/db.h"
#include "deltaleaf/emulator_faults.h"
#include "support/model.h"

namespace deltaleaf::test {

/// Checks the invariants that show in the I/O of one open store that runs no threads.
class TraceAudit {
 public:
  void observe(const IoEvent& event);
  /// Call this right after a checkpoint. Until the next one is complete, the bytes in use in each
  /// leaf must stay as they are in `image` (I1, I2).
  void protect_leaves(const Db& db, const Model& model, Device& image);
  /// Throws what observe() found, which cannot throw through the store.
  void require_clean() const;

 private:
  void observe_write(const IoEvent& event);
  void observe_superblock(const IoEvent& event);
  void observe_flush(const IoEvent& event);
  void observe_discard(std::uint64_t begin, std::uint64_t end);
  static void check_frames(const ExtentReport::Part& page, Device& image);
  void protect_page(const ExtentReport::Part& page, Device& image);
  void protect_log_block(const ExtentReport::Part& part, Device& image);
  void report(const std::string& what, std::uint64_t block);

  /// For each block, the bytes that it must go on beginning with.
  std::map<std::uint64_t, std::string> protected_;
  std::set<std::uint64_t> new_superblocks_;
  std::set<std::uint64_t> unflushed_;
  bool flush_failed_ = false;
  std::string finding_;
};

}  // namespace deltaleaf::test
