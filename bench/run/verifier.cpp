#include "run/verifier.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "util/check.h"
#include "workload/records.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kAbsent = 0;

std::uint64_t content_of(std::optional<std::string_view> value) {
  return value ? std::hash<std::string_view>{}(*value) | 1 : kAbsent;
}

std::uint64_t read_back(Session& session, std::string_view key, std::uint64_t record) {
  std::uint64_t seen = kAbsent;
  Tally tally{.visit = [&](std::string_view found, std::string_view value) {
    if (found == key) seen = content_of(value);
  }};
  session.get(key, tally);
  const std::uint64_t content = std::exchange(seen, kAbsent);
  session.scan(key, 1, tally);
  if (content != seen) {
    throw WrongData("a get and a cursor disagree about record " + std::to_string(record));
  }
  return content;
}

}  // namespace

Verifier::Verifier(const DataSpec& data, unsigned threads, bool loaded)
    : data_(data),
      loaded_(loaded),
      shift_(static_cast<unsigned>(std::bit_width((data.records - 1) / (kSlots / 2)))),
      watched_(kSlots),
      writes_(threads, std::vector<Write>(kSlots)) {
  std::ranges::fill(watched_, kNobody);
}

Verifier::Write* Verifier::watch(unsigned thread, std::size_t slot, std::uint64_t record,
                                 std::optional<std::string_view> value) {
  std::uint64_t watched = kNobody;
  if (!watched_[slot].compare_exchange_strong(watched, record) && watched != record) return nullptr;
  Write& write = writes_[thread][slot];
  write = {.began = ++clock_, .content = content_of(value)};
  return &write;
}

bool Verifier::may_hold(std::size_t slot, std::uint64_t content) const {
  std::uint64_t last_began = 0;
  for (const auto& thread : writes_) last_began = std::max(last_began, thread[slot].began);
  return std::ranges::any_of(writes_, [&](const std::vector<Write>& thread) {
    return thread[slot].ended > last_began && thread[slot].content == content;
  });
}

void Verifier::check(Session& session) const {
  RecordMaker maker(data_);
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    const bool written = watched_[slot] != kNobody;
    const std::uint64_t record = written ? watched_[slot].load() : slot << shift_;
    if (!written && record >= data_.records) continue;
    const std::uint64_t content = read_back(session, maker.key(record), record);
    const std::uint64_t original = loaded_ ? content_of(maker.loaded_value(record)) : kAbsent;
    if (written ? may_hold(slot, content) : content == original) continue;
    throw WrongData("record " + std::to_string(record) +
                    (content == kAbsent ? " is missing" : " does not hold what was last written"));
  }
}

}  // namespace deltaleaf::bench
