#pragma once

#include <array>
#include <cstdint>

#include "base/epochs.h"
#include "base/latch.h"
#include "base/shared.h"

namespace deltaleaf::internal {

/// Base of what is retired. It carries its own link, so that retiring it cannot fail.
class Retirable {
 private:
  friend class Retired;

  mutable const Retirable* next_retired_ = nullptr;
  mutable void (*destroy_)(const Retirable*) = nullptr;
};

/// Lets readers follow pointers without locks: what is unlinked is freed only after every reader
/// that may hold it has left. An object is retired once at most. The stores of one budget
/// have one of these, so whatever it destroys must refer to nothing of its store but memory.
class Retired {
 public:
  Retired() = default;
  Retired(const Retired&) = delete;
  Retired& operator=(const Retired&) = delete;
  ~Retired() { collect_all(); }

  [[nodiscard]] Epochs::Guard protect() { return memory_.enter(); }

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
  void wait_for_readers() { memory_.wait_for_all(); }

 private:
  /// What was retired in one epoch, or before.
  struct List {
    const Retirable* first = nullptr;
    std::uint64_t epoch = 0;
  };

  void enlist(const Retirable& object);

  Epochs memory_;
  Latch<Rank::reclaimer> latch_;
  // Guarded by the latch. Readers can still see what the last two epochs retired.
  std::array<List, 3> lists_;
};

/// What one store's readers protect: memory, and apart from that its blocks, so that a slow device
/// holds up no other store.
class Reclaimer {
 public:
  explicit Reclaimer(Retired& retired) : retired_(retired) {}

  /// Never wait, or do I/O, under it.
  [[nodiscard]] Epochs::Guard protect_memory() { return retired_.protect(); }
  /// Protects the blocks that references name (I2). Take it before the memory guard ends.
  [[nodiscard]] Epochs::Guard protect_blocks() { return blocks_.enter(); }

  template <class T>
  void retire(const T* object) {
    retired_.retire(object);
  }
  template <class T>
  void retire_shared(const T* object) {
    retired_.retire_shared(object);
  }
  bool collect() { return retired_.collect(); }
  void collect_all() { retired_.collect_all(); }
  /// Returns when no read is left that began before the call.
  void wait_for_readers() {
    retired_.wait_for_readers();
    blocks_.wait_for_all();
  }

 private:
  Retired& retired_;
  Epochs blocks_;
};

}  // namespace deltaleaf::internal
