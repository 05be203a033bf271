#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string>
#include <utility>

namespace deltaleaf::c_api {

/// Memory that deltaleaf_get_into() reuses, so that a cached read allocates nothing. It belongs to
/// the store's handle: a thread's own would be gone when exit handlers and destructors call.
class ValueBuffers {
 public:
  /// Returns `use(buffer)`, with a buffer that no other call has meanwhile.
  template <class Use>
  auto lend(const Use& use) {
    Slot& slot = slots_[thread_number() % slots_.size()];
    if (slot.lent.exchange(true, std::memory_order_acquire)) {
      std::string own;
      return use(own);
    }
    const Loan loan{slot};
    return use(slot.buffer);
  }

 private:
  static constexpr std::size_t kMostKept = 64 << 10;

  struct alignas(64) Slot {
    std::atomic<bool> lent = false;
    std::string buffer;
  };

  struct Loan {
    Slot& slot;
    ~Loan() {
      if (slot.buffer.capacity() > kMostKept) std::string().swap(slot.buffer);
      slot.lent.store(false, std::memory_order_release);
    }
  };

  static std::size_t thread_number() {
    static std::atomic<std::size_t> threads{0};
    thread_local const std::size_t number = threads++;
    return number;
  }

  std::array<Slot, 64> slots_;
};

}  // namespace deltaleaf::c_api
