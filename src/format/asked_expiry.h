#pragma once

#include "base/errors.h"
#include "deltaleaf/expiry.h"
#include "format/steps.h"

namespace deltaleaf::internal {

// Until a caller's step is committed, its times say what was asked for: `until` is a point in time,
// or else `at` is a time to live, or else the commit or the tree decides.

inline Time ttl_of(std::chrono::milliseconds ttl) {
  return std::min(static_cast<Time>(ttl.count()), kNever);
}

inline bool asks_for_expiry(const Step& step) { return step.until != kNever || step.at != 0; }

inline Status ask_for(const Expiry& expiry, Step& step) {
  if (expiry.ttl.count() < 0) return Error(ErrorCode::invalid_argument, "the ttl is negative");
  if (!expiry.expires_at) {
    step.at = ttl_of(expiry.ttl);
    return {};
  }
  if (expiry.ttl.count() != 0) {
    return Error(ErrorCode::invalid_argument, "give a ttl or expires_at, and not both");
  }
  step.until = time_of(*expiry.expires_at);
  step.at = step.until == kNever ? kNever : 0;
  return {};
}

inline Expiry asked_of(const Step& step) {
  if (step.until != kNever) return {.expires_at = point_of(step.until)};
  return {step.at == kNever ? kNoExpiry : std::chrono::milliseconds(step.at)};
}

/// Lets a time to live run from now on.
inline void start_ttl(Step& step, StoreClock& clock) {
  if (step.at == 0 || step.at == kNever) return;
  step.until = std::min(clock.now() + step.at, kNever);
  step.at = step.until == kNever ? kNever : 0;
}

}  // namespace deltaleaf::internal
