#include "golden/contents.h"

#include "support/data.h"

namespace deltaleaf::test {

using Kind = Change::Kind;

std::vector<Commit> checkpointed_commits() {
  std::vector<Commit> rounds(3);
  for (std::uint64_t i = 0; i < 400; ++i) {
    rounds[0].push_back({Kind::put, "", numbered_key(i), stamped_value(i, i % 50)});
  }
  for (std::uint64_t i = 0; i < 40; ++i) {
    rounds[0].push_back({Kind::put, "deep", shaped_key(KeyShape::deep, i), stamped_value(i, 900)});
  }
  rounds[0].push_back({Kind::put, "", "large", stamped_value(1, 10'000)});
  for (std::uint64_t i = 0; i < 400; i += 40) {
    rounds[1].push_back({Kind::put, "", numbered_key(i), stamped_value(i + 1, 300)});
    rounds[2].push_back({Kind::remove, "", numbered_key(i + 1)});
  }
  rounds[2].push_back({Kind::put, "", "", "the empty key"});
  return rounds;
}

std::vector<Commit> last_commits() {
  return {{{Kind::put, "", numbered_key(7), "overwritten"}, {Kind::remove, "", numbered_key(8)}},
          {{Kind::put, "late", "key", ""}},
          {{Kind::put, "", "large", stamped_value(2, 5000)}}};
}

std::vector<Commit> commits_with_steps() {
  const TimePoint tomorrow = kGoldenTime + std::chrono::hours(24);
  std::vector<Commit> rounds(5);
  for (std::uint64_t i = 0; i < 3000; ++i) {
    rounds[0].push_back({Kind::put, "", numbered_key(i), half_empty_value(i, 40),
                         i % 7 == 0 ? std::optional(tomorrow) : std::nullopt});
  }
  for (std::uint64_t round = 1; round < rounds.size(); ++round) {
    Commit& commit = rounds[round];
    if (round % 3 == 1) {
      commit.push_back(
          {Kind::remove_range, "", numbered_key(100 * round), numbered_key(100 * round + 30)});
      commit.push_back({Kind::put, "", "large", half_empty_value(round, 20'000), tomorrow});
    }
    commit.push_back({Kind::put, "", std::string(3000, 'k') + numbered_key(round), "a long key"});
    for (std::uint64_t i = round; i < 3100; i += 50) {
      commit.push_back({Kind::merge, "", numbered_key(i - i % 2), "+", std::nullopt, kGoldenTime});
    }
  }
  return rounds;
}

}  // namespace deltaleaf::test
