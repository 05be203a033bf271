#include "tree/read/window_shelf.h"

#include <mutex>

namespace deltaleaf::internal {
namespace {

// Even the smallest budget lets a few cursors take turns without reading their leaves each time.
constexpr std::size_t kFewestWindows = 3;

}  // namespace

bool WindowShelf::take_seat() {
  if (seated_.load(std::memory_order_relaxed) >= plan_.cursor_seats()) return false;
  if (seated_.fetch_add(1, std::memory_order_relaxed) < plan_.cursor_seats()) return true;
  leave_seat();
  return false;
}

void WindowShelf::put(Slot& slot) {
  {
    const std::lock_guard lock(latch_);
    slot.on_shelf_ = true;
    slot.bytes_ = slot.window_.footprint();
    slot.newer_ = nullptr;
    slot.older_ = std::exchange(newest_, &slot);
    (slot.older_ != nullptr ? slot.older_->newer_ : oldest_) = &slot;
    bytes_ += slot.bytes_;
    if (++count_ <= kFewestWindows || bytes_ <= plan_.shelved_windows()) return;
  }
  evict(plan_.shelved_windows(), kFewestWindows);
}

void WindowShelf::evict(std::size_t bytes_kept, std::size_t windows_kept) {
  while (true) {
    std::unique_lock lock(latch_);
    if (count_ <= windows_kept || bytes_ <= bytes_kept) return;
    // It is freed outside the latch, since that may wait for a read.
    WindowMemory evicted(oldest_->window_.pool);
    oldest_->window_.move_to(evicted);
    unlink(*oldest_);
    lock.unlock();
  }
}

bool WindowShelf::take_back(Slot& slot) {
  const std::lock_guard lock(latch_);
  if (!slot.on_shelf_) return false;
  unlink(slot);
  return true;
}

void WindowShelf::unlink(Slot& slot) {
  (slot.older_ != nullptr ? slot.older_->newer_ : oldest_) = slot.newer_;
  (slot.newer_ != nullptr ? slot.newer_->older_ : newest_) = slot.older_;
  slot.on_shelf_ = false;
  bytes_ -= slot.bytes_;
  --count_;
}

}  // namespace deltaleaf::internal
