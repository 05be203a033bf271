#include "wal/wal_plan.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kRunsPerCap = 8;
constexpr std::uint64_t kFirstRoom = 256 * kKiB / kBlockSize;
constexpr std::size_t kRunsKeptForDemand = 6;
constexpr std::uint64_t kMaxRun = std::uint64_t{1} << 30;

// A cap that has shrunk for lack of space must not be taken up by the ring.
std::uint64_t counted_blocks(const WalLayout& layout, std::uint64_t cap) {
  return layout.end() - layout.base + std::min(layout.ring.blocks, cap / kRunsPerCap);
}

void drop_spent_runs(WalPlan& plan, bool drop_all) {
  WalLayout& layout = plan.layout;
  while (!layout.runs.empty() &&
         (drop_all || layout.base + layout.runs[0].blocks <= layout.start)) {
    layout.base += layout.runs[0].blocks;
    plan.dropped.push_back(layout.runs[0]);
    layout.runs.erase(layout.runs.begin());
  }
  if (!drop_all) return;
  layout.base = layout.start;
  if (!layout.ring.empty()) plan.dropped.push_back(std::exchange(layout.ring, {}));
}

void drop_spent_blocks(WalPlan& plan) {
  WalLayout& layout = plan.layout;
  if (layout.start == layout.base) return;
  Run& first = layout.runs[0];
  const std::uint64_t spent = layout.start - layout.base;
  plan.dropped.push_back({first.start, spent});
  first = {first.start + spent, first.blocks - spent};
  layout.base = layout.start;
}

// A sync into blocks that a file has never held also waits for the file system's journal, so runs
// of full size stay for the next round even if there is room enough for now.
void keep_spent_runs(WalPlan& plan, const WalSizing& sizing) {
  const std::uint64_t cap = sizing.cap;
  WalLayout& layout = plan.layout;
  std::erase_if(plan.dropped, [&](Run run) {
    const bool kept = run.blocks == cap / kRunsPerCap && run.start < sizing.reuse_below &&
                      counted_blocks(layout, cap) + run.blocks <= cap &&
                      layout.runs.size() + kRunsKeptForDemand < kMaxWalRuns;
    if (kept) layout.runs.push_back(run);
    return kept;
  });
}

// Takes a smaller run where the device has no room for a whole one.
Status add_run(WalPlan& plan, std::uint64_t blocks, std::uint64_t at_least, const WalSizing& sizing,
               Space& space) {
  const auto reusable = std::ranges::find_if(plan.dropped, [&](Run run) {
    return run.blocks <= blocks && 2 * run.blocks > blocks && run.start < sizing.reuse_below;
  });
  if (reusable != plan.dropped.end()) {
    plan.layout.runs.push_back(*reusable);
    plan.dropped.erase(reusable);
    return {};
  }
  while (true) {
    const Result<Address> start =
        sizing.may_use_headroom ? space.allocate(blocks) : space.allocate_beyond_headroom(blocks);
    if (start) {
      plan.added.push_back({*start, blocks});
      plan.layout.runs.push_back(plan.added.back());
      return {};
    }
    if (start.error().code() != ErrorCode::no_space || blocks == at_least) return start.status();
    blocks = std::max(blocks / 2, at_least);
  }
}

// A ring keeps its place until the store is closed, since syncs go on during a checkpoint.
void add_ring(WalPlan& plan, std::uint64_t cap, Space& space) {
  const std::uint64_t blocks = std::min(cap / kRunsPerCap, kMaxRingBlocks);
  if (plan.layout.blocks() + blocks > cap) return;
  if (const Result<Address> start = space.allocate_beyond_headroom(blocks)) {
    plan.added.push_back(plan.layout.ring = {*start, blocks});
  }
}

}  // namespace

WalSizing WalSizing::of(std::uint64_t cap, std::uint64_t blocks_written, std::uint64_t demand) {
  if (blocks_written == 0 && demand == 0) return {.cap = cap};
  const std::uint64_t room = std::min(2 * cap / kRunsPerCap, std::max(kFirstRoom, blocks_written));
  return {.cap = cap, .room = std::max(room, demand), .demand = demand, .keep_spent = true};
}

std::uint64_t WalSizing::live_limit() const {
  // The first run may be nearly all spent, and the ring takes the place of another.
  return cap - std::min(cap, room + (with_ring ? 2 : 1) * cap / kRunsPerCap);
}

WalPlan plan_wal(WalLayout layout, WalPosition head, const WalSizing& sizing, Space& space) {
  WalPlan plan{.layout = std::move(layout)};
  WalLayout& next = plan.layout;
  const bool empty = next.start == head;
  drop_spent_runs(plan, empty && sizing.retire);
  if (sizing.give_back_all_spent) drop_spent_blocks(plan);
  if (sizing.with_ring && next.ring.empty() && sizing.demand == 0)
    add_ring(plan, sizing.cap, space);
  while (next.end() - head < sizing.room) {
    const std::uint64_t room = next.end() - head;
    const std::uint64_t lacking = sizing.demand - std::min(sizing.demand, room);
    if (next.runs.size() + (lacking == 0 ? kRunsKeptForDemand : 0) >= kMaxWalRuns) {
      if (lacking != 0 && (empty || sizing.may_pass_cap)) {
        plan.shortage = Error(ErrorCode::no_space, "the WAL is in too many pieces for this commit");
      }
      break;
    }
    const std::uint64_t blocks =
        std::max(lacking, std::min({sizing.cap / kRunsPerCap, sizing.room, kMaxRun}));
    // Only a commit that is too large for the cap may pass it.
    const bool may_pass_cap = lacking != 0 && (empty || sizing.may_pass_cap);
    if (counted_blocks(next, sizing.cap) + blocks > sizing.cap && !may_pass_cap) break;
    // Runs too small to matter would only use up the superblock's list.
    const Status added = add_run(plan, blocks, lacking != 0 ? lacking : blocks, sizing, space);
    if (!added) {
      if (lacking != 0) plan.shortage = added;
      break;
    }
  }
  if (sizing.keep_spent) keep_spent_runs(plan, sizing);
  return plan;
}

}  // namespace deltaleaf::internal
