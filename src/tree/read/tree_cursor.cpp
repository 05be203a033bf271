#include "tree/read/tree_cursor.h"

#include "format/resolver.h"
#include "tree/read/key_steps.h"
#include "tree/read/window_fetcher.h"

namespace deltaleaf::internal {
namespace {

// A move that takes this many steps without finding a key tells the next one how to skip them.
constexpr std::size_t kEffortWorthNoting = 8;
constexpr std::size_t kEffortPerWindow = 2;

}  // namespace

struct TreeCursor::Crossing {
  /// Where it began: upward that key is a part of it, and downward it is not. Empty until known.
  std::string start;
  std::size_t deltas = 0;
  std::size_t windows = 0;
};

// The key is copied first, as it may point into the window that is about to be replaced.
bool TreeCursor::seek(std::string_view key) {
  from_.assign(compare(key, lower_) < 0 ? lower_ : key);
  return start(true);
}

bool TreeCursor::seek_before(std::string_view key) {
  from_.assign(compare(key, upper_) > 0 ? upper_ : key);
  return start(false);
}

bool TreeCursor::start(bool upward) {
  upward_ = upward;
  plain_end_ = 0;
  status_ = {};
  window_.misses = 0;
  window_.slices_read = 0;
  window_.delta_limit = 0;
  if (path_.storage.state.refuses_reads()) status_ = path_.storage.state.why_closed();
  return (upward ? from_ < upper_ : from_ > lower_) && open_window() && settle(true);
}

bool TreeCursor::turn_upward() { return seek(std::string(record_.key) + '\0'); }

bool TreeCursor::prev() { return upward_ ? seek_before(record_.key) : settle(false); }

bool TreeCursor::open_window() {
  plain_end_ = 0;
  if (EmptyRanges* known = moment_.empty_ranges(); known != nullptr && on_damage_ == nullptr)
      [[unlikely]] {
    if (std::optional<std::string> end = known->far_end(from_, upward_)) {
      if (upward_ ? *end >= upper_ : *end <= lower_) return false;
      from_ = std::move(*end);
    }
  }
  const Status fetched = WindowFetcher(path_, moment_, upward_, limit(), window_).fetch(from_);
  if (!fetched) [[unlikely]] {
    if (!may_skip(fetched.error())) {
      status_ = fetched;
      return false;
    }
    (*on_damage_)(from_, window_.edge, fetched.error());
  }
  records_ = window_.leaf ? window_.leaf->records() : Records{};
  index_ = last_index_ = delta_offset_ = 0;
  if (!records_.empty()) {
    index_ = window_.leaf->search(from_).index;
    // Only a window that ends inside its leaf needs a second search.
    if (!window_.whole_leaf) {
      last_index_ = window_.leaf->search(window_.edge).index;
    } else if (upward_) {
      last_index_ = records_.size();
    }
  }
  take_next_delta();
  return true;
}

bool TreeCursor::open_next_window() {
  const bool jumps = !window_.resume.empty();
  std::string& next = jumps ? window_.resume : window_.edge;
  if (next == limit()) return false;
  // Only separators that lie outside their parent's keys could send a scan round in circles.
  if (const int order = compare(next, from_); upward_ ? order <= 0 : order >= 0) {
    status_ = Error(ErrorCode::corruption, "the tree's inner nodes are out of order; run verify");
    plain_end_ = 0;
    return false;
  }
  // What follows a jump is as likely to be the one key sought as what follows a seek.
  if (jumps && window_.delta_limit < kEffortWorthNoting) window_.delta_limit = 0;
  from_.swap(next);
  return open_window();
}

void TreeCursor::take_next_delta() {
  delta_position_ = {last_index_, false};
  delta_.reset();
  if (delta_offset_ < window_.deltas.bytes()) {
    delta_ = window_.deltas.read(delta_offset_);
    if (!records_.empty()) delta_position_ = window_.leaf->search(delta_->key);
  }
  if (upward_) plain_end_ = delta_position_.index;
}

// False if a delta, or the window's edge, comes before the leaf's next record.
bool TreeCursor::step_in_leaf() {
  if (upward_ ? index_ >= plain_end_
              : index_ <= delta_position_.index + (delta_position_.exact ? 1 : 0))
    return false;
  record_ = records_[upward_ ? index_++ : --index_];
  return true;
}

// Moves to the next record. With `from_window_start`, none has been shown in this window yet.
bool TreeCursor::settle(bool from_window_start) {
  Crossing crossing;
  const auto begin_crossing = [&](std::string_view here, bool is_key) {
    if (!crossing.start.empty()) return;
    crossing.start.assign(from_window_start ? from_ : here);
    if (!from_window_start && is_key && !upward_) crossing.start += '\0';
  };
  bool found = true;
  // An older snapshot may still see what has expired, so that is no part of a crossing.
  const auto pass_expired = [&] {
    crossing = {};
    from_window_start = false;
  };
  while (status_) {
    if (step_in_leaf()) {
      if (record_.kind != Kind::steps || complete_steps(false)) break;
      pass_expired();
      continue;
    }
    if (delta_) {
      const Record delta = *delta_;
      if (delta_position_.exact) index_ = upward_ ? index_ + 1 : index_ - 1;
      take_next_delta();
      if (const std::optional<Record> record = resolve(delta)) {
        record_ = *record;
        if (record_.kind != Kind::steps || complete_steps(true)) break;
        pass_expired();
        continue;
      }
      begin_crossing(delta.key, true);
      ++crossing.deltas;
      continue;
    }
    begin_crossing(window_.edge, false);
    crossing.deltas += window_.unseen_deltas;
    ++crossing.windows;
    if (found = open_next_window(); !found) break;
  }
  if (crossing.deltas != 0 || crossing.windows > 1) remember(crossing, found);
  return found && status_;
}

// False if the record has expired, or cannot be read.
bool TreeCursor::complete_steps(bool is_delta) {
  if (is_delta && is_open(record_)) {
    if (!stack_) stack_ = std::make_unique<StepStack>();
    const Result<bool> gathered =
        KeySteps(path_, moment_, record_.key, *stack_).gather(window_.leaf.get());
    if (!gathered) {
      if (may_skip(gathered.error())) {
        (*on_damage_)(record_.key, std::string(record_.key) + '\0', gathered.error());
      } else {
        status_ = gathered.status();
        plain_end_ = 0;
      }
      return false;
    }
    record_.value = stack_->steps();
  }
  return outcome_of(record_.value).exists_at(moment_.time);
}

bool TreeCursor::may_skip(const Error& failure) const {
  return on_damage_ != nullptr && failure.code() != ErrorCode::closed &&
         failure.code() != ErrorCode::out_of_memory;
}

void TreeCursor::remember(const Crossing& crossing, bool found) {
  if (crossing.deltas != 0) path_.deltas_skipped.add(crossing.deltas);
  const std::size_t effort = crossing.deltas + crossing.windows * kEffortPerWindow;
  // A cursor that passes over damage does not know that the keys there are missing.
  if (effort < kEffortWorthNoting || !status_ || on_damage_ != nullptr) return;
  if (upward_) {
    note_empty_range(path_, moment_, crossing.start, found ? record_.key : upper_, effort);
  } else {
    note_empty_range(path_, moment_, found ? std::string(record_.key) + '\0' : lower_,
                     crossing.start, effort);
  }
}

}  // namespace deltaleaf::internal
