#pragma once

#include <memory>
#include <vector>

#include "deltaleaf/options.h"
#include "gil.h"

namespace deltaleaf::python {

class Target;

enum class Access { read, write };

/// Marks this thread as running Python code that a store has called. The library forbids some
/// calls from there. They would deadlock, so they are refused.
class CallbackScope {
 public:
  /// It forbids writes to `store`, or without one, every call to any store.
  explicit CallbackScope(const Target* store = nullptr) : store_(store) { innermost_ = this; }
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope() { innermost_ = outer_; }

  static void check_allowed(const Target& store, Access access) {
    if (innermost_ != nullptr) [[unlikely]] {
      innermost_->refuse_if_forbidden(store, access);
    }
  }

 private:
  void refuse_if_forbidden(const Target& store, Access access) const;

  static inline thread_local const CallbackScope* innermost_ = nullptr;
  const CallbackScope* outer_ = innermost_;
  const Target* store_;
};

/// Owns the Python functions that one store calls. The library copies and destroys its callbacks on
/// any thread and without the GIL, so those share a slot that only this class fills and empties.
class Callbacks {
 public:
  Callbacks() = default;
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() { release(); }

  MergeOperator::Apply merge_function(nb::handle function);
  Clock clock(nb::handle function);
  EventHandler event_handler(nb::handle function);

  [[nodiscard]] bool empty() const { return slots_.empty(); }
  /// A later call of one of the functions fails.
  void release();

 private:
  std::shared_ptr<nb::object> slot_for(nb::handle function, const char* what);

  // The GIL guards the list and what the slots hold.
  std::vector<std::shared_ptr<nb::object>> slots_;
};

/// Lets Ctrl-C end long work on `store`, and calls `function` unless it is None. What either
/// raises passes through the library, which gives up the work. The caller keeps `function` alive.
Progress interruptible_progress(const Target* store, nb::handle function);

}  // namespace deltaleaf::python
