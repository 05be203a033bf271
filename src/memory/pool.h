#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/latch.h"
#include "base/shards.h"
#include "base/types.h"
#include "deltaleaf/status.h"
#include "memory/budget_plan.h"

namespace deltaleaf::internal {

/// The store's memory: one mapping of the budget's size, handed out by best fit. malloc would keep
/// each thread's peak, so memory that moves between deltas and cache would count twice.
class Pool {
 public:
  /// What an allocation takes beyond its own bytes.
  static constexpr std::size_t kOverhead = 16;

  explicit Pool(std::size_t capacity);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// False if the system refused the mapping.
  [[nodiscard]] bool mapped() const { return begin_ != nullptr; }

  /// Called, with no lock of the pool held, to free about that many bytes. It returns false when
  /// it has nothing left to free.
  void set_evictor(std::function<bool(std::size_t)> evictor) { evictor_ = std::move(evictor); }

  /// Evicts to make room. If that fails it spills to malloc, since a caller that holds a latch
  /// cannot wait; the spill counts in used(), which holds writers back.
  void* allocate(std::size_t bytes);
  static void release(void* memory);
  /// The bytes that `memory` counts for in used().
  static std::size_t footprint(const void* memory);
  static bool is_spill(const void* memory);

  /// Gives the system back every page that holds nothing.
  void release_unused_pages();

  [[nodiscard]] const BudgetPlan& plan() const { return plan_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }
  [[nodiscard]] std::size_t spilled() const { return spilled_; }

 private:
  struct Header;
  struct Hole;
  static constexpr std::size_t kClasses = 448;

  void* try_allocate(std::size_t units);
  void* spill(std::size_t bytes);
  Header* take_hole(std::size_t units);
  void give_back(Header* header);
  void link(Header* header);
  void unlink(Header* header);
  void count(std::size_t bytes);

  const std::size_t capacity_;
  const BudgetPlan plan_;
  char* begin_ = nullptr;
  std::function<bool(std::size_t)> evictor_;

  alignas(kCacheLine) Latch<Rank::pool> latch_;
  // The latch guards the rest.
  // Nothing at or above this is handed out, so a small store touches little memory.
  char* top_ = nullptr;
  std::uint32_t units_below_top_ = 0;
  std::array<Hole*, kClasses> holes_{};
  std::array<std::uint64_t, kClasses / 64> classes_with_holes_{};
  Published<std::size_t> used_;
  Published<std::size_t> peak_;
  Published<std::size_t> spilled_;
};

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator(Pool& from) : pool(&from) {}
  template <class U>
  PoolAllocator(const PoolAllocator<U>& other) : pool(other.pool) {}

  T* allocate(std::size_t n) {
    return static_cast<T*>(pool->allocate(n * sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
  }
  void deallocate(T* memory, std::size_t) { Pool::release(static_cast<void*>(memory)); }
  friend bool operator==(PoolAllocator, PoolAllocator) = default;

  Pool* pool;
};

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;
template <class Key, class Value>
using PoolMap = std::map<Key, Value, std::less<>, PoolAllocator<std::pair<const Key, Value>>>;

/// Empties a vector, and frees its memory too.
template <class T>
void release(PoolVector<T>& items) {
  PoolVector<T>(items.get_allocator()).swap(items);
}

/// Base of the classes that `new (pool) T` puts in a Pool.
struct Pooled {
  static void* operator new(std::size_t bytes, Pool& pool, std::size_t extra = 0) {
    return pool.allocate(bytes + extra);
  }
  static void operator delete(void* memory, Pool&, std::size_t) { Pool::release(memory); }
  static void operator delete(void* memory) { Pool::release(memory); }
};

/// Uninitialised bytes from a Pool.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Pool& pool, std::size_t size, std::size_t alignment = Pool::kOverhead);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer() { Pool::release(memory_); }

  /// Aligned for direct I/O.
  static Buffer of_blocks(Pool& pool, std::size_t blocks) {
    return {pool, blocks * kBlockSize, kBlockSize};
  }

  [[nodiscard]] char* data() const { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::span<char> span() const { return bytes_; }

 private:
  void* memory_ = nullptr;
  std::span<char> bytes_;
};

}  // namespace deltaleaf::internal
