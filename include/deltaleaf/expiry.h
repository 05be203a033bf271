#pragma once

#include <chrono>
#include <functional>
#include <optional>

namespace deltaleaf {

/// Milliseconds since 1970.
using TimePoint = std::chrono::sys_time<std::chrono::milliseconds>;

/// Any thread may call it, and it must not throw. While a store is open, a time before one that it
/// has given counts as that one.
using Clock = std::function<std::chrono::system_clock::time_point()>;

/// As a time to live: for ever, whatever the tree's default is.
inline constexpr std::chrono::milliseconds kNoExpiry = std::chrono::milliseconds::max();

/// When a record expires. From then on no read shows it, but for snapshots taken before.
struct Expiry {
  /// With 0 the tree's default holds.
  std::chrono::milliseconds ttl{0};
  /// In place of `ttl`.
  std::optional<TimePoint> expires_at{};
};

}  // namespace deltaleaf
