#include "tree/delta/removed_runs.h"

namespace deltaleaf::internal {
namespace {

// Each older state is renewed this many bits less often than the one before it.
constexpr unsigned kAgeBits = 4;
constexpr int kRunsTried = 4;

}  // namespace

std::optional<RemovedRuns::Run> RemovedRuns::next(std::string_view key, bool upward,
                                                  Sequence sequence) const {
  auto run = runs_.lower_bound(key);
  if (!upward && run != runs_.end()) ++run;
  for (int tried = 0; tried < kRunsTried && run != (upward ? runs_.end() : runs_.begin());
       ++tried) {
    for (const Run& state : (upward ? run++ : --run)->second.states) {
      if (state.first == nullptr || state.since > sequence) continue;
      if (upward ? state.last_key() >= key : state.first_key() < key) return state;
      break;
    }
  }
  return std::nullopt;
}

bool RemovedRuns::contains(std::string_view key) const {
  const auto run = runs_.lower_bound(key);
  return run != runs_.end() && run->second.states[0].first_key() <= key;
}

bool RemovedRuns::add(Run run) {
  const auto first = runs_.lower_bound(run.first_key());
  auto end = first;
  Growth growth;
  for (; end != runs_.end() && end->second.states[0].first_key() <= run.last_key(); ++end) {
    const Run& known = end->second.states[0];
    if (known.since > run.since) return false;
    if (known.first_key() <= run.first_key() && known.last_key() >= run.last_key() && end == first)
      return false;
    if (known.first_key() < run.first_key()) run.first = known.first;
    if (known.last_key() > run.last_key()) run.last = known.last;
    if (end->second.extensions > growth.extensions) growth = end->second;
  }
  ++growth.extensions;
  for (std::size_t age = growth.states.size() - 1; age > 0; --age) {
    if (growth.extensions % (std::uint64_t{1} << (kAgeBits * (age - 1))) == 0) {
      growth.states[age] = growth.states[age - 1];
    }
  }
  growth.states[0] = run;
  if (first == end) {
    runs_.emplace_hint(end, run.last_key(), growth);
    return true;
  }
  runs_.erase(std::next(first), end);
  auto reused = runs_.extract(first);
  reused.key() = run.last_key();
  reused.mapped() = growth;
  runs_.insert(end, std::move(reused));
  return true;
}

void RemovedRuns::split(std::string_view key, const char* before, const char* after) {
  const auto whole = runs_.extract(runs_.lower_bound(key));
  for (const bool lower : {true, false}) {
    const char* const neighbour = lower ? before : after;
    if (neighbour == nullptr) continue;
    Growth part = whole.mapped();
    for (Run& state : part.states) {
      if (state.first == nullptr) continue;
      if (lower ? state.first_key() >= key : state.last_key() <= key) {
        state = {};
      } else if (lower ? state.last_key() >= key : state.first_key() <= key) {
        (lower ? state.last : state.first) = neighbour;
      }
    }
    if (part.states[0].first != nullptr) runs_.emplace(part.states[0].last_key(), part);
  }
}

}  // namespace deltaleaf::internal
