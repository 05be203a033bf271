#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace deltaleaf {

/// Something that an operator should hear of.
struct Event {
  /// The numbers are stable, and the C API uses the same ones.
  enum class Kind {
    stall = 1,        ///< Writers have had to wait. Stalls close together make one event.
    device_full = 2,  ///< Puts are refused until there is room.
    damage = 3,       ///< Stored bytes failed a check, in a call or in the background.
    read_only = 4,    ///< The store writes nothing more until it is reopened.
  };

  Kind kind = Kind::stall;
  /// The cause, for a log.
  std::string message;
  /// How long writers waited, added up.
  std::chrono::nanoseconds duration{0};
};

/// It gets one event at a time, on a thread of the store, with no lock held. With
/// `flush_threads = 0` that is a caller's thread, at the end of its call. It may use the store, or
/// call exit(), but must not close or refresh it. What it throws is dropped.
using EventHandler = std::function<void(const Event&)>;

}  // namespace deltaleaf
