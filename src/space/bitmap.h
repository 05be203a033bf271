#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/shared.h"
#include "base/types.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// A set of blocks. Copies share their pages until one changes, so keeping a copy is cheap.
class Bitmap {
 public:
  static constexpr std::uint64_t kBitsPerPage = kBlockSize * 8;

  explicit Bitmap(Pool& pool) : pool_(&pool), pages_(pool) {}

  void add(Run run) { assign(run, true); }
  void remove(Run run) { assign(run, false); }
  void add(const Bitmap& other);
  void remove(const Bitmap& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// How many of its blocks `other` lacks.
  [[nodiscard]] std::uint64_t count_outside(const Bitmap& other) const;
  [[nodiscard]] bool covers(Run run) const {
    return find(number(run.start), number(run.end()), false) == number(run.end());
  }
  [[nodiscard]] bool intersects(Run run) const {
    return find(number(run.start), number(run.end()), true) != number(run.end());
  }
  /// The first block in [from, limit) that is in the set, or that is not; otherwise `limit`.
  [[nodiscard]] std::uint64_t find(std::uint64_t from, std::uint64_t limit, bool member) const;
  /// The first whole run at or after `from`. It is empty if there is none.
  [[nodiscard]] Run next_run(Address from) const;
  /// One past the last block in the set.
  [[nodiscard]] std::uint64_t end() const;

  [[nodiscard]] std::size_t pages() const { return pages_.size(); }
  /// Empty for a page without members.
  [[nodiscard]] std::string_view page_bytes(std::size_t index) const;
  void load_page(std::size_t index, std::string_view bytes);

 private:
  static constexpr std::size_t kWordsPerPage = kBitsPerPage / 64;

  struct Page : Pooled, RefCounted {
    std::uint32_t count = 0;
    std::array<std::uint64_t, kWordsPerPage> words{};
  };

  void assign(Run run, bool member);
  [[nodiscard]] std::uint64_t word(std::uint64_t index) const;
  void set_word(std::uint64_t index, std::uint64_t value);

  Pool* pool_;
  PoolVector<Shared<Page>> pages_;
  std::uint64_t count_ = 0;
};

}  // namespace deltaleaf::internal
