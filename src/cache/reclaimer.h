#pragma once

#include <cstdint>
#include <deque>

#include "base/epochs.h"
#include "base/latch.h"
#include "base/shared.h"

namespace deltaleaf::internal {

/// Lets readers follow pointers without locks: what is unlinked is freed only after every reader
/// that may hold it has left.
class Reclaimer {
 public:
  Reclaimer() = default;
  Reclaimer(const Reclaimer&) = delete;
  Reclaimer& operator=(const Reclaimer&) = delete;
  ~Reclaimer() { collect(); }

  /// Protects memory. Never wait, or do I/O, under it.
  [[nodiscard]] Epochs::Guard protect_memory() { return memory_.enter(); }
  /// Protects the blocks that references name (I2). Take it before the memory guard ends.
  [[nodiscard]] Epochs::Guard protect_blocks() { return blocks_.enter(); }

  template <class T>
  void retire(const T* object) {
    retire(object, [](const void* unlinked) { delete static_cast<const T*>(unlinked); });
  }
  /// Ends one reference.
  template <class T>
  void retire_shared(const T* object) {
    retire(object,
           [](const void* unlinked) { Shared<const T>::drop(static_cast<const T*>(unlinked)); });
  }

  /// Frees what it can without waiting. True if that was anything.
  bool collect();
  /// Frees all that is retired. The caller must hold no memory guard.
  void collect_all();
  /// Returns when no read is left that began before the call.
  void wait_for_readers();

 private:
  struct Retired {
    std::uint64_t epoch;
    const void* object;
    void (*destroy)(const void*);
  };

  void retire(const void* object, void (*destroy)(const void*));

  Epochs memory_;
  Epochs blocks_;
  Latch latch_;
  std::deque<Retired> retired_;
};

}  // namespace deltaleaf::internal
