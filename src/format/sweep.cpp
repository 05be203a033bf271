#include "format/sweep.h"

#include <algorithm>

#include "format/child_ref.h"
#include "format/steps.h"

namespace deltaleaf::internal {

namespace {

// A sweep then writes at most two bytes for each that it frees.
constexpr std::uint64_t kLeafPerExpired = 3;

}  // namespace

void LeafAccount::add_rare(const Record& record, std::size_t prefix_size) {
  std::uint64_t large = 0;
  for_each_large_value(record, [&](const LargeValueRef& value) { large += value.size; });
  large_bytes_ += large;
  has_steps_ |= record.kind == Kind::steps;
  if (const Time until = expiry_of(record); until != kNever) {
    expiring_.emplace_back(until, prefix_size + record.weight() + large);
  }
}

// Returns the bytes that expire, with those that the log had.
std::uint64_t LeafAccount::settle(LeafRef& ref) {
  if (large_bytes_ != 0) ref.may_own_large_values = true;
  ref.large_bytes += static_cast<float>(std::exchange(large_bytes_, 0));
  ref.has_steps |= has_steps_;
  std::ranges::sort(expiring_);
  std::uint64_t bytes = ref.log_expiring;
  for (const auto& [until, freed] : expiring_) {
    bytes += freed;
    if (kLeafPerExpired * bytes >= ref.weight)
      ref.sweep_at = std::min(ref.sweep_at, sweep_time_of(until));
  }
  expiring_.clear();
  return bytes;
}

void LeafAccount::settle_page(LeafRef& ref) { settle(ref); }

void LeafAccount::settle_log(LeafRef& ref) {
  ref.log_expiring = static_cast<std::uint16_t>(std::min<std::uint64_t>(settle(ref), UINT16_MAX));
}

}  // namespace deltaleaf::internal
