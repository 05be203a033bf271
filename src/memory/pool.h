#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "deltaleaf/status.h"
#include "memory/arena.h"
#include "memory/budget_plan.h"

namespace deltaleaf::internal {

/// One store's way to the memory of an Arena, and its plan for that memory.
class Pool {
 public:
  static constexpr std::size_t kOverhead = Arena::kOverhead;

  /// With `is_shared`, other stores use the arena too.
  Pool(Arena& arena, bool is_shared)
      : arena_(arena), account_(arena.open_account()), plan_(arena.capacity(), is_shared) {}
  /// With an arena of its own.
  explicit Pool(std::size_t capacity)
      : own_arena_(std::make_unique<Arena>(capacity)),
        arena_(*own_arena_),
        account_(arena_.open_account()),
        plan_(capacity) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { arena_.close_account(account_); }

  void* allocate(std::size_t bytes, Stay stay = Stay::lasting) {
    return arena_.allocate(account_, bytes, stay);
  }
  static void release(void* memory) { Arena::release(memory); }
  static std::size_t footprint(const void* memory) { return Arena::footprint(memory); }
  static bool is_spill(const void* memory) { return Arena::is_spill(memory); }

  [[nodiscard]] const BudgetPlan& plan() const { return plan_; }
  BudgetPlan& plan() { return plan_; }
  [[nodiscard]] const Arena::Account& account() const { return account_; }

  // These are of all the stores in the arena.

  [[nodiscard]] Arena& arena() const { return arena_; }
  [[nodiscard]] std::size_t capacity() const { return arena_.capacity(); }
  [[nodiscard]] std::size_t used() const { return arena_.used(); }
  [[nodiscard]] std::size_t peak() const { return arena_.peak(); }
  [[nodiscard]] std::size_t spilled() const { return arena_.spilled(); }

 private:
  std::unique_ptr<Arena> own_arena_;
  Arena& arena_;
  Arena::Account& account_;
  BudgetPlan plan_;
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

/// A Pool for the scratch memory of layers that do not know it.
class PoolResource final : public std::pmr::memory_resource {
 public:
  explicit PoolResource(Pool& pool) : pool_(pool) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t) override { return pool_.allocate(bytes); }
  void do_deallocate(void* memory, std::size_t, std::size_t) override { Pool::release(memory); }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  Pool& pool_;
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
  static void* operator new(std::size_t bytes, Pool& pool, std::size_t extra = 0,
                            Stay stay = Stay::lasting) {
    return pool.allocate(bytes + extra, stay);
  }
  static void operator delete(void* memory, Pool&, std::size_t, Stay) { Pool::release(memory); }
  static void operator delete(void* memory) { Pool::release(memory); }
};

/// Uninitialised bytes from a Pool.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Pool& pool, std::size_t size, std::size_t alignment = Pool::kOverhead)
      : memory_(pool.allocate(size + alignment - Pool::kOverhead, Stay::brief)) {
    const auto address = reinterpret_cast<std::uintptr_t>(memory_);
    bytes_ = {static_cast<char*>(memory_) + (round_up(address, alignment) - address), size};
  }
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
