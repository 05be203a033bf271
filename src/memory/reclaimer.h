#pragma once

#include <array>
#include <cstdint>

#include "base/epochs.h"
#include "base/latch.h"
#include "base/shared.h"

namespace deltaleaf::internal {

/// Base of what a Reclaimer takes. It carries its own link, so that retiring it cannot fail.
class Retirable {
 private:
  friend class Reclaimer;

  mutable const Retirable* next_retired_ = nullptr;
  mutable void (*destroy_)(const Retirable*) = nullptr;
};

/// Lets readers follow pointers without locks: what is unlinked is freed only after every reader
/// that may hold it has left. An object is retired once at most.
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
    object->destroy_ = [](const Retirable* unlinked) { delete static_cast<const T*>(unlinked); };
    enlist(*object);
  }
  /// Ends one reference.
  template <class T>
  void retire_shared(const T* object) {
    object->destroy_ = [](const Retirable* unlinked) {
      Shared<const T>::drop(static_cast<const T*>(unlinked));
    };
    enlist(*object);
  }

  /// Frees what it can without waiting. True if that was anything.
  bool collect();
  /// Frees all that is retired. The caller must hold no memory guard.
  void collect_all();
  /// Returns when no read is left that began before the call.
  void wait_for_readers();

 private:
  /// What was retired in one epoch, or before.
  struct List {
    const Retirable* first = nullptr;
    std::uint64_t epoch = 0;
  };

  void enlist(const Retirable& object);

  Epochs memory_;
  Epochs blocks_;
  Latch<Rank::reclaimer> latch_;
  // Guarded by the latch. Readers can still see what the last two epochs retired.
  std::array<List, 3> lists_;
};

}  // namespace deltaleaf::internal
