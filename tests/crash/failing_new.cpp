#include "crash/failing_new.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

namespace deltaleaf::test::failing_new {
namespace {

std::atomic<bool> armed = false;
std::atomic<bool> keeps_failing = false;
std::atomic<std::int64_t> countdown = 0;
thread_local bool thread_counts = true;

void* allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (thread_counts && armed) {
    const std::int64_t left = --countdown;
    if (left == 0 || (left < 0 && keeps_failing)) return nullptr;
  }
  void* memory = nullptr;
  const std::size_t aligned_to =
      std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  return posix_memalign(&memory, aligned_to, std::max<std::size_t>(size, 1)) == 0 ? memory
                                                                                  : nullptr;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

void arm(std::int64_t nth, bool and_later) {
  countdown = nth;
  keeps_failing = and_later;
  armed = true;
}

bool disarm() {
  armed = false;
  return countdown <= 0;
}

Counting::Counting(bool counts) : before_(std::exchange(thread_counts, counts)) {}
Counting::~Counting() { thread_counts = before_; }

}  // namespace deltaleaf::test::failing_new

using deltaleaf::test::failing_new::allocate;
using deltaleaf::test::failing_new::or_throw;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

// Every form is replaced, since a sanitizer's own forms do not call one another.
// NOLINTBEGIN(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
void* operator new(size_t size) { return or_throw(allocate(size)); }
void* operator new[](size_t size) { return or_throw(allocate(size)); }
void* operator new(size_t size, align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new[](size_t size, align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new(size_t size, const nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return allocate(size); }
void* operator new(size_t size, align_val_t to, const nothrow_t&) noexcept {
  return allocate(size, to);
}
void* operator new[](size_t size, align_val_t to, const nothrow_t&) noexcept {
  return allocate(size, to);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { std::free(memory); }
// NOLINTEND(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
