#include "run/scenarios/scenario.h"

namespace deltaleaf::bench {

std::unique_ptr<Scenario> make_scenario(const Job& job) {
  switch (job.access.pattern) {
    case Pattern::queue: return make_queue(job);
    case Pattern::expiry: return make_expiry(job);
    case Pattern::counters: return make_counters(job);
    case Pattern::index: return make_index(job);
    case Pattern::trace: return make_replay(job);
    case Pattern::mix: break;
  }
  return make_mix(job);
}

std::uint64_t verify_sequence(Session& session, const DataSpec& data, std::string_view from,
                              std::uint64_t begin, std::uint64_t end) {
  RecordMaker maker(data);
  std::uint64_t next = begin;
  Tally all{.visit = [&](std::string_view key, std::string_view value) {
    if (next == end || key != maker.key(next) || value != maker.loaded_value(next)) {
      throw WrongData("a scan found something else in the place of record " + std::to_string(next));
    }
    ++next;
  }};
  session.scan(from, UINT64_MAX, all);
  if (next != end) throw WrongData("record " + std::to_string(next) + " is missing");
  return all.bytes;
}

}  // namespace deltaleaf::bench
