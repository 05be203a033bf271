#pragma once

#include <atomic>

#include "base/latch.h"
#include "tree/read/window.h"

namespace deltaleaf::internal {

/// Bounds the memory of cursors at rest, however many are open.
///
/// The first ones get a *seat*, and keep their windows for as long as they like. Any other leaves
/// its window here after each move, where it stays until newer ones need the room.
class WindowShelf {
 public:
  /// One cursor's place in the list.
  class Slot {
   public:
    explicit Slot(WindowMemory& window) : window_(window) {}

   private:
    friend class WindowShelf;

    WindowMemory& window_;
    // Guarded by the shelf's latch.
    bool on_shelf_ = false;
    std::size_t bytes_ = 0;
    Slot* older_ = nullptr;
    Slot* newer_ = nullptr;
  };

  explicit WindowShelf(const BudgetPlan& plan) : plan_(plan) {}

  bool take_seat();
  void leave_seat() { seated_.fetch_sub(1, std::memory_order_relaxed); }

  /// The owner must leave the window alone until it has called take_back().
  void put(Slot& slot);
  /// False if the window has been emptied meanwhile.
  bool take_back(Slot& slot);
  void clear() { evict(0, 0); }

 private:
  void unlink(Slot& slot);
  void evict(std::size_t bytes_kept, std::size_t windows_kept);

  const BudgetPlan& plan_;
  alignas(kCacheLine) std::atomic<std::size_t> seated_{0};
  alignas(kCacheLine) Latch<Rank::window_shelf> latch_;
  // Guarded by the latch.
  Slot* oldest_ = nullptr;
  Slot* newest_ = nullptr;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace deltaleaf::internal
