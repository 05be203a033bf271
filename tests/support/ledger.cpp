#include "support/ledger.h"

#include "support/check.h"
#include "support/data.h"

namespace deltaleaf::test {
namespace {

std::string counter_key(unsigned writer) { return "count" + numbered_key(writer); }

std::optional<std::string> value_of(unsigned writer, std::uint64_t entry) {
  if (entry % 7 == 0) return std::nullopt;
  return stamped_value(entry * 1000 + writer, entry % 211 == 0 ? 9000 : entry % 257);
}

}  // namespace

std::string Ledger::key_of(unsigned writer, std::uint64_t entry) const {
  constexpr std::uint64_t kPrime = 1'000'003;
  return numbered_key(entry * kPrime % keys_per_writer_ * writers_ + writer);
}

Status Ledger::write(Db& db, unsigned writer, std::uint64_t entry, WriteOptions options) const {
  WriteBatch batch;
  if (const std::optional<std::string> value = value_of(writer, entry)) {
    batch.put(key_of(writer, entry), *value);
  } else {
    batch.remove(key_of(writer, entry));
  }
  batch.put(counter_key(writer), numbered_key(entry));
  return db.write(batch, options);
}

void Ledger::require_latest(const Db& db, unsigned writer, std::uint64_t entry) const {
  require(must(db.get(key_of(writer, entry))) == value_of(writer, entry),
          "a thread reads its own latest write");
}

std::vector<std::uint64_t> Ledger::audit(const Snapshot& snapshot) const {
  std::vector<std::uint64_t> counts;
  Model expected;
  Records& records = expected.trees[""];
  for (unsigned writer = 0; writer < writers_; ++writer) {
    const std::uint64_t count = number_of(must(snapshot.get(counter_key(writer))).value_or(""));
    counts.push_back(count);
    if (count > 0) records[counter_key(writer)] = numbered_key(count);
    for (std::uint64_t entry = count; entry > 0 && count - entry < keys_per_writer_; --entry) {
      if (auto value = value_of(writer, entry)) records[key_of(writer, entry)] = std::move(*value);
    }
  }
  Model found;
  found.trees[""] = read_records(snapshot.cursor());
  if (found != expected) throw Violation(describe_difference(expected, found));
  return counts;
}

}  // namespace deltaleaf::test
