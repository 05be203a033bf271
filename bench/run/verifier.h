#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engines/engine.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

/// Knows what a sample of the records must hold, while threads write them without a lock.
///
/// The records are cut into about 1,000 ranges, and the first to be written in each is watched from
/// then on. Each thread keeps its last write to it, with the order in which writes began and ended.
/// The store may hold any of those that no other began after.
class Verifier {
 public:
  struct Write {
    std::uint64_t began = 0;
    std::uint64_t ended = 0;
    std::uint64_t content = 0;
  };

  Verifier(const DataSpec& data, unsigned threads, bool loaded);

  /// Call before every write; no value means a remove. If the result is not null, pass it to
  /// committed() once the write has returned.
  Write* writing(unsigned thread, std::uint64_t record, std::optional<std::string_view> value) {
    const std::size_t slot = (record >> shift_) % kSlots;
    const std::uint64_t watched = watched_[slot].load(std::memory_order_relaxed);
    if (watched != record && watched != kNobody) [[likely]] {
      return nullptr;
    }
    return watch(thread, slot, record, value);
  }
  void committed(Write& write) { write.ended = ++clock_; }

  /// Reads the sample back, by key and by cursor, and throws WrongData at a mismatch.
  void check(Session& session) const;

 private:
  /// Half of them are for inserted records.
  static constexpr std::size_t kSlots = 2048;
  static constexpr std::uint64_t kNobody = UINT64_MAX;

  Write* watch(unsigned thread, std::size_t slot, std::uint64_t record,
               std::optional<std::string_view> value);
  [[nodiscard]] bool may_hold(std::size_t slot, std::uint64_t content) const;

  DataSpec data_;
  bool loaded_;
  unsigned shift_;
  std::vector<std::atomic<std::uint64_t>> watched_;
  /// Indexed by thread, then by slot.
  std::vector<std::vector<Write>> writes_;
  alignas(64) std::atomic<std::uint64_t> clock_ = 0;
};

}  // namespace deltaleaf::bench
