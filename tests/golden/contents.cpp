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

}  // namespace deltaleaf::test
