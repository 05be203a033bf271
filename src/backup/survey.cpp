#include "backup/survey.h"

#include "backup/log_growth.h"
#include "backup/pending_digest.h"
#include "tree/read/log_merge.h"

namespace deltaleaf::internal {
namespace {

// With more in its twig's log, a leaf is read whole.
constexpr std::size_t kMostChangedBytes = 64 * kKiB;

template <class... Numbers>
std::uint64_t digest_numbers(std::uint64_t seed, Numbers... numbers) {
  const std::array<std::uint64_t, sizeof...(numbers)> all{static_cast<std::uint64_t>(numbers)...};
  return checksum64(bytes_of(all), seed);
}

// The checksum has only 32 bits, so the address counts too, although a leaf that was moved then
// has to be read.
std::uint64_t digest_page(const LeafRef& leaf) {
  return digest_numbers(0, leaf.extent, leaf.page_checksum, leaf.page_bytes, leaf.page_records,
                        leaf.page_blocks);
}

std::uint64_t digest_twig(const Descent::Place& place) {
  if (const NodeRef* ref = place.twig_ref) {
    return digest_numbers(0, ref->address, ref->checksum, ref->bytes, ref->flushed,
                          ref->log.delta_blocks, ref->log.open_bytes, ref->log.open_checksum);
  }
  std::uint64_t digest = 0;
  for (const auto& [separator, leaf] : entries_of<LeafRef>(*place.twig, {})) {
    digest = digest_numbers(checksum64(separator, digest), digest_page(leaf), leaf.log_blocks,
                            leaf.open_bytes, leaf.open_checksum);
  }
  return digest;
}

std::string_view end_of_place(const Descent::Place& place, std::string_view limit) {
  return place.fences.below_upper(limit) ? limit : place.fences.upper;
}

// Only separators that lie outside their parent's keys could keep a walk from getting on.
Status check_gets_on(std::string_view from, std::string_view to) {
  if (from < to) return {};
  return Error(ErrorCode::corruption, "the tree's inner nodes are out of order; run verify");
}

// Returns whether the blocks that `old` knew of are still the log's first.
bool mark_twig_log(const Descent::Place& place, const LeafMark* old, LeafMark& mark) {
  bool starts_as_before = old != nullptr && old->twig_log_blocks == 0;
  if (place.summary == nullptr) return starts_as_before;
  SummaryReader reader(summary_entries(*place.summary), *place.twig_ref);
  for (SummaryEntry entry; reader.next(entry);) {
    if (!entry.overlaps(mark.lower, mark.upper)) continue;
    const DeltaBlockRef& block = entry.block;
    mark.twig_log =
        digest_numbers(mark.twig_log, block.address, block.offset, block.bytes, block.checksum);
    ++mark.twig_log_blocks;
    starts_as_before |= old != nullptr && old->twig_log_blocks == mark.twig_log_blocks &&
                        old->twig_log == mark.twig_log;
  }
  return starts_as_before;
}

class LeafSurveyor {
 public:
  LeafSurveyor(ReadPath& path, const Moment& moment, const LeafMark* old)
      : path_(path), moment_(moment), old_(old) {}

  Result<LeafSurvey> run(std::string_view lower, std::string_view limit) {
    LeafMark& mark = found_.mark;
    mark.lower = lower;
    Descent descent(path_, moment_, lower);
    const auto at_leaf = [&](const Descent::Place& place) { take_place(place, limit); };
    DELTALEAF_TRY(descent.run<true>(Descent::kPass, at_leaf, Descent::kPass));
    DELTALEAF_TRY(check_gets_on(mark.lower, mark.upper));
    if (descent.stored_deltas().exists()) {
      DELTALEAF_TRY(pending_->add(descent.stored_deltas()));
    }
    mark.pending = pending_->digest();
    mark.pending_keys = std::move(pending_->keys());
    if (has_only_grown_) {
      DELTALEAF_TRY(find_changes());
    }
    return std::move(found_);
  }

 private:
  // All that the mark says comes from this one look, so that it fits together.
  void take_place(Descent::Place place, std::string_view limit) {
    LeafMark& mark = found_.mark;
    leaf_ = place.leaf;
    mark.upper = end_of_place(place, limit);
    mark.page = digest_page(leaf_);
    mark.log_blocks = leaf_.log_blocks;
    if (leaf_.log_blocks != 0) {
      mark.open_bytes = leaf_.open_bytes;
      mark.open_checksum = leaf_.open_checksum;
    }
    pending_.emplace(path_.storage, moment_, mark.lower, mark.upper);
    if (place.segment != nullptr) pending_->add(*place.segment);

    has_only_grown_ =
        mark_twig_log(place, old_, mark) && old_->upper == mark.upper && old_->page == mark.page;
    if (!has_only_grown_) return;
    blocks_ = path_.storage.reclaimer.protect_blocks();
    if (mark.twig_log_blocks == old_->twig_log_blocks) return;
    place.fences = {mark.lower, mark.upper};
    twig_log_.emplace(path_, place, old_->twig_log_blocks);
  }

  Status find_changes() {
    const LeafMark& mark = found_.mark;
    const bool log_differs = mark.log_blocks != old_->log_blocks ||
                             mark.open_bytes != old_->open_bytes ||
                             mark.open_checksum != old_->open_checksum;
    if (!log_differs && !twig_log_ && mark.pending == old_->pending) {
      found_.changes.emplace();
      return {};
    }
    // Beside large values the page costs little, and only a comparison tells which ones have gone.
    const bool is_worth_reading = leaf_.large_bytes > 4.0F * static_cast<float>(leaf_.weight);
    // Old blocks of the twig's log would lie on top of what is new in the leaf's.
    const bool is_covered = log_differs && old_->twig_log_blocks != 0;
    if (is_worth_reading || is_covered || !mark.lists_pending() || !old_->lists_pending())
      return {};
    if (log_differs) {
      const Result<bool> grew = read_log_growth(path_.storage, leaf_, *old_,
                                                [&](const Record& delta) { add_logged(delta); });
      if (!grew || !*grew) return grew.status();
    }
    if (twig_log_) {
      DELTALEAF_TRY(twig_log_->start(mark.lower, true));
      for (; !twig_log_->at_end() && twig_log_->delta().key < mark.upper; twig_log_->next()) {
        add_logged(twig_log_->delta());
        if (changed_bytes_ > kMostChangedBytes) return {};
      }
    }
    add_pending();
    found_.changes = std::move(changes_);
    return {};
  }

  // Oldest first.
  void add_logged(const Record& delta) {
    if (delta.key < found_.mark.lower || delta.key >= found_.mark.upper) return;
    StepStack stack;
    if (!is_open(delta)) stack.put_under(delta);
    changes_[std::string(delta.key)] = stack.steps();
    changed_bytes_ += delta.weight();
  }

  void add_pending() {
    const auto& before = old_->pending_keys;
    const auto& now = found_.mark.pending_keys;
    for (const auto& [key, digest] : now) {
      const auto old = before.find(key);
      if (old == before.end() || old->second != digest || changes_.contains(key)) {
        changes_[key].clear();
      }
    }
    // What was pending has mostly just moved to a log. If it is in none, a crash has undone it.
    for (const auto& [key, digest] : before) {
      if (now.contains(key)) continue;
      const auto logged = changes_.try_emplace(key).first;
      if (!logged->second.empty() && digest_of_steps(logged->second) == digest) {
        changes_.erase(logged);
      }
    }
  }

  ReadPath& path_;
  const Moment& moment_;
  const LeafMark* const old_;
  LeafSurvey found_;
  LeafRef leaf_;
  std::optional<PendingDigest> pending_;
  // The page is the same, and the twig's log starts as it did.
  bool has_only_grown_ = false;
  Epochs::Guard blocks_;
  // The new blocks of the twig's log, if there are any.
  std::optional<LogMerge> twig_log_;
  LeafSurvey::Changes changes_;
  std::size_t changed_bytes_ = 0;
};

}  // namespace

Result<std::uint64_t> digest_range(ReadPath& path, const Moment& moment, std::string_view lower,
                                   std::string_view upper) {
  std::uint64_t digest = 0;
  for (std::string from(lower), to; from < upper; from = to) {
    std::optional<PendingDigest> pending;
    std::uint64_t twig = 0;
    const auto at_twig = [&](const Descent::Place& place) {
      to = end_of_place(place, upper);
      twig = digest_twig(place);
      pending.emplace(path.storage, moment, from, to);
      if (place.segment != nullptr) pending->add(*place.segment);
    };
    Descent descent(path, moment, from);
    DELTALEAF_TRY(descent.run<true, false>(Descent::kPass, at_twig, Descent::kPass));
    DELTALEAF_TRY(check_gets_on(from, to));
    if (descent.stored_deltas().exists()) {
      DELTALEAF_TRY(pending->add(descent.stored_deltas()));
    }
    digest = digest_numbers(checksum64(to, digest), twig, pending->digest());
  }
  return digest;
}

Result<LeafSurvey> survey_leaf(ReadPath& path, const Moment& moment, std::string_view lower,
                               std::string_view limit, const LeafMark* old) {
  return LeafSurveyor(path, moment, old).run(lower, limit);
}

}  // namespace deltaleaf::internal
