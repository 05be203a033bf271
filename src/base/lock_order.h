#pragma once

#include <cassert>
#include <cstdint>
#include <mutex>
#include <utility>

namespace deltaleaf::internal {

/// The lock order. A thread may take a lock only if all that it holds stand higher in this list.
enum class Rank : std::uint8_t {
  close,
  checkpoint,
  stats,
  history_upkeep,
  flush_scheduler,
  /// Orders commits and guards the live tree. No device call is made under it.
  commit,
  reserve,
  space,
  history,
  timeline,
  snapshot_shard,
  empty_ranges,
  delta_index,
  drain_requests,
  tree_rules,
  window_shelf,
  read_buffers,
  wal,
  device_flush,
  budget_split,
  cache,
  reclaimer,
  pool,
};

/// The locks that one thread holds.
class HeldLocks {
 public:
  [[nodiscard]] bool may_take(Rank rank) const { return held_ < bit(rank); }
  [[nodiscard]] bool may_call_device() const { return (held_ & bit(Rank::commit)) == 0; }
  void add(Rank rank) { held_ |= bit(rank); }
  void remove(Rank rank) { held_ &= ~bit(rank); }

 private:
  static std::uint32_t bit(Rank rank) { return std::uint32_t{1} << static_cast<unsigned>(rank); }

  std::uint32_t held_ = 0;
};

/// Debug builds check the order at every lock. In others these do nothing.
namespace lock_order {

#ifdef NDEBUG
inline constexpr bool kChecked = false;
#else
inline constexpr bool kChecked = true;
#endif

inline thread_local HeldLocks held;

inline void taking(Rank rank) {
  if constexpr (kChecked) {
    assert(held.may_take(rank));
    held.add(rank);
  }
}

inline void released(Rank rank) {
  if constexpr (kChecked) held.remove(rank);
}

/// Stands for a plain mutex, as a condition variable needs one.
class Holding {
 public:
  explicit Holding(Rank rank) : rank_(rank) { taking(rank); }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { released(rank_); }

 private:
  Rank rank_;
};

/// Lives during a call of the Device, which is the program's code and may use other stores.
class DeviceCall {
 public:
  DeviceCall() {
    if constexpr (kChecked) {
      assert(held.may_call_device());
      outside_ = std::exchange(held, {});
    }
  }
  DeviceCall(const DeviceCall&) = delete;
  DeviceCall& operator=(const DeviceCall&) = delete;
  ~DeviceCall() {
    if constexpr (kChecked) held = outside_;
  }

 private:
  HeldLocks outside_;
};

}  // namespace lock_order

/// A lock whose holder may wait for the device.
template <Rank kRank>
class Mutex {
 public:
  void lock() {
    lock_order::taking(kRank);
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    lock_order::released(kRank);
  }

 private:
  std::mutex mutex_;
};

}  // namespace deltaleaf::internal
