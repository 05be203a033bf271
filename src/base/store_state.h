#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "base/epochs.h"
#include "base/errors.h"
#include "base/fork_guard.h"
#include "base/monitor.h"

namespace deltaleaf::internal {

/// What a store allows at the moment. Every part asks here, and none keeps a flag of its own.
///
///     mode       writable <-> full    either -> halted    read_only stays
///     phase      open -> closing -> closed
///     overhaul   begins and ends, in any mode that writes
class StoreState {
 public:
  enum class Mode : std::uint8_t {
    writable,
    /// The device lacks space. Puts are refused, and the reserve is free for removes.
    full,
    /// Nothing more is written until the store is reopened (I8).
    halted,
    read_only,
  };
  enum class Phase : std::uint8_t {
    open,
    /// New calls are refused, and those under way may finish.
    closing,
    closed,
  };

  explicit StoreState(bool read_only, EventHandler on_event = {});

  [[nodiscard]] Mode mode() const { return mode_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_full() const { return mode() == Mode::full; }
  [[nodiscard]] bool is_halted() const { return mode() == Mode::halted; }
  /// Readers stay on the last visible commit, while later ones bypass the WAL.
  [[nodiscard]] bool in_overhaul() const { return in_overhaul_.load(std::memory_order_acquire); }
  [[nodiscard]] bool in_forked_child() const { return fork_.in_child(); }
  [[nodiscard]] bool is_closing() const { return phase_.load() != Phase::open; }
  [[nodiscard]] bool refuses_reads() const {
    return phase_.load() == Phase::closed || fork_.in_child();
  }

  Status check_open() const {
    if (phase_.load() != Phase::open || fork_.in_child()) [[unlikely]] {
      return why_closed();
    }
    return {};
  }
  /// For a caller's write.
  Status check_writable() const {
    DELTALEAF_TRY(check_open());
    return check_device_writable();
  }
  /// For the store's own writes, which go on while it closes.
  Status check_device_writable() const { return mode() >= Mode::halted ? refusal_ : Status{}; }
  [[nodiscard]] Error why_closed() const;

  void become_full();
  void become_writable() { move(Mode::full, Mode::writable); }
  /// Only the first cause is kept.
  void halt(std::string_view cause, std::string_view detail = {}) noexcept;
  void set_overhaul(bool on) { in_overhaul_.store(on, std::memory_order_release); }
  /// Every call that may write, or use the device for more than a read of the tree, runs under one
  /// of these, taken before it checks that the store is open.
  [[nodiscard]] Epochs::Guard enter() { return calls_.enter(); }
  /// False if it has begun to close before.
  bool begin_closing();
  /// Waits for those calls.
  void finish_closing() {
    calls_.wait_for_all();
    phase_.store(Phase::closed);
  }

  /// A check that stays on in release builds. If it fails, the store halts, so that the last
  /// checkpoint and the WAL stay as they are.
  bool require(bool holds, std::string_view invariant) noexcept {
    if (!holds) [[unlikely]] {
      halt("an internal check failed", invariant);
    }
    return holds;
  }

  /// Runs a change of the store's memory that cannot be taken back halfway. It must allocate from
  /// the pool alone, which fails only if both the budget and the system have nothing left.
  template <class Change>
  auto irreversibly(Change change) -> decltype(change()) {
    try {
      return change();
    } catch (...) {
      halt("memory ran out in the middle of a change");
      throw;
    }
  }

  mutable Monitor monitor;

 private:
  bool move(Mode from, Mode to) { return mode_.compare_exchange_strong(from, to); }

  std::atomic<Mode> mode_;
  std::atomic<Phase> phase_{Phase::open};
  std::atomic<bool> in_overhaul_{false};
  ForkGuard fork_;
  std::once_flag halting_;
  // Written before the mode that lets others read it.
  Status refusal_;
  Epochs calls_;
};

}  // namespace deltaleaf::internal
