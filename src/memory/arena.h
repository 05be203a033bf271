#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "base/latch.h"
#include "base/shards.h"
#include "base/types.h"

namespace deltaleaf::internal {

/// Whether memory is for the work in hand, or may be kept.
enum class Stay : std::uint8_t { lasting, brief };

/// A budget's memory: one mapping of its size, handed out by best fit. malloc would keep each
/// thread's peak, so memory that moves between deltas and cache would count twice.
class Arena {
 public:
  /// What an allocation takes beyond its own bytes.
  static constexpr std::size_t kOverhead = 16;

  /// What one store holds. It lasts until it is closed and all of that has been released, which
  /// another store's thread may do.
  struct Account {
    Arena& arena;
    Published<std::size_t> used{};
    Published<std::size_t> peak{};
    /// The part of `used` that is in the cache, whose latch guards it.
    Published<std::size_t> cached{};
    bool is_closed = false;
  };

  explicit Arena(std::size_t capacity);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// False if the system refused the mapping.
  [[nodiscard]] bool mapped() const { return begin_ != nullptr; }

  Account& open_account() { return *new Account{*this}; }
  void close_account(Account& account);

  /// Called, with no lock of the arena held, to free about that many bytes. It returns false when
  /// it has nothing left to free.
  void set_evictor(std::function<bool(std::size_t)> evictor) { evictor_ = std::move(evictor); }

  /// Evicts to make room. If that fails it spills to malloc, since a caller that holds a latch
  /// cannot wait; the spill counts in used(), which holds writers back.
  void* allocate(Account& account, std::size_t bytes, Stay stay = Stay::lasting);
  static void release(void* memory);
  /// The bytes that `memory` counts for in used().
  static std::size_t footprint(const void* memory);
  static bool is_spill(const void* memory);
  static Account& account_of(const void* memory);

  /// Whether about this much is free in one piece.
  bool has_hole(std::size_t bytes);

  /// Gives the system back every page that holds nothing.
  void release_unused_pages();

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }
  [[nodiscard]] std::size_t spilled() const { return spilled_; }

 private:
  struct Header;
  struct Hole;
  static constexpr std::size_t kClasses = 448;

  [[nodiscard]] std::size_t worth_evicting(std::size_t bytes, Stay stay, int round) const;
  void* try_allocate(Account& account, std::size_t units);
  void* spill(Account& account, std::size_t bytes);
  [[nodiscard]] Hole* hole_above(std::size_t size_class) const;
  Header* take_hole(std::size_t units);
  void give_back(Header* header);
  void link(Header* header);
  void unlink(Header* header);
  void count(Account& account, std::size_t bytes);

  const std::size_t capacity_;
  char* begin_ = nullptr;
  std::function<bool(std::size_t)> evictor_;

  alignas(kCacheLine) Latch<Rank::pool> latch_;
  // The latch guards the rest, and the accounts.
  // Nothing at or above this is handed out, so a small store touches little memory.
  char* top_ = nullptr;
  std::uint32_t units_below_top_ = 0;
  std::array<Hole*, kClasses> holes_{};
  std::array<std::uint64_t, kClasses / 64> classes_with_holes_{};
  Published<std::size_t> used_;
  Published<std::size_t> peak_;
  Published<std::size_t> spilled_;
};

}  // namespace deltaleaf::internal
