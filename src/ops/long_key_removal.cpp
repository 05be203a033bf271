#include "ops/long_key_removal.h"

#include <set>

#include "format/changes.h"
#include "tree/read/whole_key_cursor.h"

namespace deltaleaf::internal {

namespace {

class BoundShortener {
 public:
  BoundShortener(Reader& reader, const Moment& moment)
      : reader_(reader), moment_(moment), keys_(reader.path().storage.geometry) {}

  Result<std::string> run(std::string_view changes) {
    Record change;
    for (ChangeReader in(changes); in.next(change);) {
      if (const std::optional<std::string_view> end = range_end(change)) {
        DELTALEAF_TRY(add_range(change.key, *end));
        continue;
      }
      if (keys_.head_of(change.key)) written_.insert(change.key);
      append_change(result_, {}, change);
    }
    return std::move(result_);
  }

 private:
  Status add_range(std::string_view begin, std::string_view end) {
    const std::optional<std::string_view> first = keys_.head_of(begin);
    const std::optional<std::string_view> last = keys_.head_of(end);
    const std::string lower = first ? past_prefix(std::string(*first)) : as_stored(begin);
    const std::string upper = last ? std::string(*last) + '\0' : as_stored(end);
    if (lower < upper) append_range_removal(result_, lower, upper);
    DELTALEAF_TRY(first ? remove_each(begin, std::min<std::string_view>(lower, end)) : Status{});
    return last && last != first ? remove_each(upper, end) : Status{};
  }

  static std::string as_stored(std::string_view bound) {
    const std::optional<UserKey> user = split_stored_key(bound);
    return std::string(
        user && user->key.size() > kMaxKeySize ? StoredKey(user->tree, user->key).view() : bound);
  }

  Status remove_each(std::string_view begin, std::string_view end) {
    for (auto key = written_.lower_bound(begin); key != written_.end() && *key < end;
         key = written_.erase(key)) {
      append_change(result_, {}, {*key, {}, Kind::remove});
    }
    WholeKeyCursor cursor(reader_, moment_, std::string(begin), std::string(end));
    for (bool valid = cursor.seek(begin); valid; valid = cursor.next()) {
      append_change(result_, {}, {cursor.record().key, {}, Kind::remove});
    }
    return cursor.status();
  }

  Reader& reader_;
  const Moment& moment_;
  const LongKeys keys_;
  // The long keys of the changes so far.
  std::set<std::string_view> written_;
  std::string result_;
};

// Adds removes for the links to each list that has nothing left, from the key's end towards its
// head.
Status plan_pruning(Reader& reader, const Moment& moment, std::string_view whole, RangeSet& reads,
                    std::string& changes) {
  std::vector<std::pair<PieceList, std::string_view>> path;
  LongKeys(reader.path().storage.geometry)
      .walk(whole,
            [&](const PieceList& list, std::string_view piece) { path.emplace_back(list, piece); });
  std::string gone;
  for (; !path.empty(); path.pop_back()) {
    const auto& [list, piece] = path.back();
    const PieceList next = list.after(piece);
    TreeCursor rest(reader, moment, next.prefix(), next.end());
    bool has_more = rest.seek(next.prefix());
    while (has_more && !gone.empty() && rest.record().key.starts_with(gone)) has_more = rest.next();
    if (has_more || !rest.status()) return rest.status();
    reads.add(next.prefix(), next.end());
    gone = list.links(piece);
    TreeCursor links(reader, moment, gone, list.past_links(piece));
    for (bool valid = links.seek(gone); valid; valid = links.next()) {
      append_change(changes, {}, {links.record().key, {}, Kind::remove});
    }
    DELTALEAF_TRY(links.status());
  }
  return {};
}

// A put on the same path writes into a list that this has read, and so makes it try again.
Status prune_links_to(const CheckpointParts& parts, Writer& writer, Reader& reader,
                      std::string_view whole) {
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const RecentWritesKept kept(parts.committer);
    DELTALEAF_TRY(parts.committer.show_through(kept.since()));
    const Timeline::Registration now(parts.timeline);
    RangeSet reads;
    std::string changes;
    DELTALEAF_TRY(plan_pruning(reader, now.moment(), whole, reads, changes));
    if (changes.empty()) return {};
    Status status = writer.write_changes(changes, {.reads = &reads, .read_at = &now.moment()},
                                         Writer::Source::store);
    if (!failed_with(status, ErrorCode::conflict)) return status;
  }
  return {};
}

}  // namespace

Result<std::string> without_long_bounds(Reader& reader, const Moment& moment,
                                        std::string_view changes) {
  return BoundShortener(reader, moment).run(changes);
}

Status prune_links(const CheckpointParts& parts, Writer& writer, Reader& reader,
                   std::string_view changes) {
  Record change;
  for (ChangeReader in(changes); in.next(change);) {
    if (change.key.size() <= kKeyHeadSize + kKeyPieceSize ||
        first_step(change).type != Step::Type::remove)
      continue;
    DELTALEAF_TRY(prune_links_to(parts, writer, reader, change.key));
  }
  return {};
}

}  // namespace deltaleaf::internal
