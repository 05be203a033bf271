#include "runtime/sharing.h"

#include <algorithm>
#include <cmath>

namespace deltaleaf::internal {
namespace {

using namespace std::chrono_literals;

// The rest of the budget is divided evenly, for stores that are only read or have just woken up.
constexpr double kShareByTraffic = 0.75;
constexpr std::size_t kLeastShare = 32 * kKiB;
// A flush that takes longer than this has a slow device, and is not waited for.
constexpr std::chrono::milliseconds kPatienceWithFlush{50};

}  // namespace

Sharing::Demand::Demand(Sharing* sharing, std::size_t bytes) : sharing_(sharing), bytes_(bytes) {
  if (sharing_ == nullptr) return;
  sharing_->demanded_ += bytes_;
  sharing_->relieve_if_short();
}

Sharing::Demand::~Demand() {
  if (sharing_ != nullptr) sharing_->demanded_ -= bytes_;
}

Sharing::Sharing(const Pool& pool, const CacheTable& cache, const BudgetSplit& split,
                 Executor& executor, std::size_t threads)
    : pool_(pool),
      cache_(cache),
      split_(split),
      flushers_per_store_(
          std::max<std::size_t>(std::min(threads / 4, pool.plan().most_packing_flushers), 1)) {
  // One more than a store can keep busy, and no more than the slack has memory for.
  const std::size_t at_once = std::max(flushers_per_store_ + 1,
                                       std::min(threads / 2, pool.plan().flush_slack / (2 * kMiB)));
  relief_.start(executor, {.most_at_once = std::min(at_once, threads - 1), .is_urgent = true},
                [this] { return relieve(); });
}

std::size_t Sharing::pending_bytes() {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = 0;
  for (const Member* member : members_) bytes += member->pending_bytes();
  return bytes;
}

void Sharing::join(Member& member) {
  const std::lock_guard lock(mutex_);
  // So that ranking them needs no memory.
  if (ranked_.capacity() <= members_.size()) ranked_.reserve(2 * members_.size() + 1);
  members_.push_back(&member);
  member.index_ = members_.size() - 1;
  member_count_ = members_.size();
  set_share(member);
  if (8 * members_.size() < 9 * members_when_divided_) return;
  members_when_divided_ = members_.size();
  for (Member* each : members_) set_share(*each);
}

void Sharing::leave(Member& member) {
  std::unique_lock lock(mutex_);
  if (member.index_ == Member::kNowhere) return;
  members_[member.index_] = members_.back();
  members_.back()->index_ = member.index_;
  members_.pop_back();
  member.index_ = Member::kNowhere;
  member_count_ = members_.size();
  ranked_.clear();
  if (9 * members_.size() < 8 * members_when_divided_) {
    members_when_divided_ = members_.size();
    for (Member* each : members_) set_share(*each);
  }
  flush_ended_.wait(lock, [&] { return member.flushes_ == 0; });
}

void Sharing::count_writes(Member& member, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (member.index_ == Member::kNowhere) return;
  const auto budget = static_cast<double>(pool_.capacity());
  traffic_ += static_cast<double>(bytes);
  member.weight_ = member.weight_ * std::exp((member.weighed_at_ - traffic_) / budget) +
                   static_cast<double>(bytes);
  member.weighed_at_ = traffic_;
  set_share(member);
}

// Writes fade as others follow them, over about one budget of traffic, and so not while all is
// idle.
double Sharing::recent_writes(const Member& member) const {
  const auto budget = static_cast<double>(pool_.capacity());
  const double own = member.weight_ * std::exp((member.weighed_at_ - traffic_) / budget);
  // Until there has been that much, the rest counts as spread evenly.
  return std::min(budget, own + even_share() * std::exp(-traffic_ / budget));
}

double Sharing::even_share() const {
  return static_cast<double>(pool_.capacity()) / static_cast<double>(members_.size());
}

void Sharing::set_share(Member& member) {
  const double share =
      kShareByTraffic * recent_writes(member) + (1 - kShareByTraffic) * even_share();
  member.plan_.share = std::max(static_cast<std::size_t>(share), kLeastShare);
}

bool Sharing::is_short() const {
  const std::size_t used = pool_.used();
  const std::size_t kept = used - std::min(used, cache_.bytes());
  return kept + demanded_ + split_.cache_allowance() + pool_.plan().flush_slack >
         pool_.capacity() + leaving_;
}

// One look at all stores yields a share of them, so a flush costs the same however many there are.
void Sharing::rank(Clock::time_point now) {
  double most_urgent_busy = 0;
  for (Member* member : members_) {
    const auto fullest = static_cast<double>(member->fullest_segment());
    if (fullest == 0 || now < member->rests_until_) continue;
    set_share(*member);
    const std::size_t pending = member->pending_bytes();
    if (pending < member->plan_.least_deltas()) continue;
    const auto urgency = [&](double warranted) {
      return fullest * std::max(1.0, static_cast<double>(pending) / (2 * warranted + 1));
    };
    if (member->flushes_ < flushers_per_store_) {
      // Deltas gain nothing by waiting where no more come, and by size alone a store that has gone
      // quiet would keep its smaller segments for ever.
      ranked_.emplace_back(urgency(recent_writes(*member)), member);
    } else if (now < member->flush_began_ + kPatienceWithFlush) {
      // That is no reason for others to wait for its device.
      most_urgent_busy =
          std::max(most_urgent_busy, urgency(static_cast<double>(member->plan_.share)));
    }
  }
  const auto kept = static_cast<std::ptrdiff_t>(std::min(ranked_.size(), members_.size() / 16 + 1));
  std::ranges::partial_sort(ranked_, ranked_.begin() + kept, std::greater());
  ranked_.erase(ranked_.begin() + kept, ranked_.end());
  std::erase_if(ranked_, [&](const auto& entry) { return 2 * entry.first < most_urgent_busy; });
  std::ranges::reverse(ranked_);
}

Sharing::Member* Sharing::pick() {
  if (ranked_.empty()) rank(Clock::now());
  if (ranked_.empty()) return nullptr;
  Member* member = ranked_.back().second;
  ranked_.pop_back();
  return member;
}

Chore::Again Sharing::relieve() {
  std::unique_lock lock(mutex_);
  Member* member = is_short() ? pick() : nullptr;
  if (member == nullptr) return std::nullopt;
  const std::size_t bytes = member->fullest_segment();
  leaving_ += bytes;
  ++member->flushes_;
  member->flush_began_ = Clock::now();
  lock.unlock();

  relieve_if_short();
  const bool gave = member->give_memory_back();

  lock.lock();
  leaving_ -= bytes;
  if (gave) {
    last_move_ = Clock::now();
  } else {
    member->rests_until_ = Clock::now() + 5ms;
  }
  if (--member->flushes_ == 0 && member->index_ == Member::kNowhere) flush_ended_.notify_all();
  lock.unlock();
  progress_.notify();
  return 0ms;
}

bool Sharing::await_relief(Clock::time_point stalled_since) {
  const Signal::Ticket ticket = progress_.ticket();
  relief_.wake();
  const Clock::time_point now = Clock::now();
  const Clock::time_point moved = last_move_;
  // One writer's wait in vain spares the next ones theirs.
  if (const Clock::time_point vain = waited_in_vain_; vain > moved && now < vain + 1s) return false;
  if (now > std::max(moved, stalled_since) + kPatienceWithFlush) {
    waited_in_vain_ = now;
    return false;
  }
  progress_.wait(ticket, 1ms);
  return true;
}

}  // namespace deltaleaf::internal
