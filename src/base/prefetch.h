#pragma once

#include <cstddef>

#include "base/types.h"

// Hints that bring memory into the CPU's cache. They are harmless at any address.

namespace deltaleaf::internal {

/// Asks for all the lines at once, where reading them would wait for one after the other.
inline void prefetch(const void* memory, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(memory) + offset);
  }
}

/// Takes a line away from the other cores.
inline void prefetch_to_write(const void* memory) {
#if defined(__x86_64__)
  // Compilers emit this only for a newer baseline, though older CPUs just pass over it.
  asm("prefetchw (%0)" : : "r"(memory));
#else
  __builtin_prefetch(memory, 1);
#endif
}

}  // namespace deltaleaf::internal
