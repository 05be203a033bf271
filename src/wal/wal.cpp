#include "wal/wal.h"

#include <algorithm>

#include "base/errors.h"
#include "format/piece.h"

namespace deltaleaf::internal {
namespace {

// Replay may start this share of the WAL too early, and skips what it finds there.
constexpr std::uint64_t kMarksPerWal = 256;
constexpr std::uint64_t kSyncsBeforeZeros = 8;

}  // namespace

Wal::Wal(Disk& disk, Pool& pool, std::uint64_t store_id, WalLayout layout, Sequence last,
         Compression codec)
    : disk_(disk),
      pool_(pool),
      store_id_(store_id),
      codec_(codec),
      layout_(std::move(layout)),
      head_(layout_.durable),
      sealed_through_(last),
      marks_(pool),
      appended_(last),
      room_(layout_.end() - head_),
      blocks_held_(layout_.blocks()),
      has_ring_(!layout_.ring.empty()),
      handed_over_(last),
      durable_(last),
      settled_(last) {
  layout_.runs.reserve(kMaxWalRuns);
}

Wal::Append Wal::append(Sequence sequence, std::string_view changes, bool names_large_values) {
  const std::lock_guard lock(latch_);
  const std::size_t buffer_size = pool_.plan().wal_group();
  const std::size_t group_size = kWalHeaderSize + open_.body_size + wal_commit_size(changes);
  // A group's commits are numbered without gaps, and an overhaul leaves one.
  if (open_.body_size != 0 && (group_size > open_.buffer.size() || sequence != open_.last + 1)) {
    return Append::buffer_full;
  }
  if (blocks_for(group_size) > room_) {
    if (open_.body_size != 0) return Append::buffer_full;
    demand_ = std::max<std::uint64_t>(demand_, blocks_for(group_size));
    return Append::no_room;
  }
  if (open_.body_size == 0) {
    if (group_size > open_.buffer.size()) {
      open_.buffer = Buffer::of_blocks(pool_, blocks_for(std::max(group_size, buffer_size)));
    }
    open_.first = sequence;
    open_.ring_blocks = 0;
    open_.ringed = open_.handed_over = {0, sequence - 1};
  }
  store_wal_commit(open_.buffer.data() + kWalHeaderSize + open_.body_size, changes);
  open_.body_size = group_size - kWalHeaderSize;
  open_.last = sequence;
  open_.names_large_values |= names_large_values;
  appended_ = sequence;
  if (group_size > std::min(buffer_size, open_.buffer.size()) / 2) half_full_ = true;
  return Append::done;
}

Status Wal::write_gathered() { return lead(appended_, Goal::written); }

Status Wal::hand_over_through(Sequence sequence) {
  sequence = std::min<Sequence>(sequence, appended_);
  return handed_over_ >= sequence ? Status{} : lead(sequence, Goal::handed_over);
}

Status Wal::sync_through(Sequence sequence) {
  sequence = std::min<Sequence>(sequence, appended_);
  return durable_ >= sequence ? Status{} : lead(sequence, Goal::durable);
}

Status Wal::settle_through(Sequence sequence) {
  sequence = std::min<Sequence>(sequence, appended_);
  return settled_ >= sequence ? Status{} : lead(sequence, Goal::settled);
}

Status Wal::lead(Sequence sequence, Goal goal) {
  const Published<Sequence>& reached = goal == Goal::durable       ? durable_
                                       : goal == Goal::handed_over ? handed_over_
                                                                   : settled_;
  std::unique_lock lock(leader_mutex_);
  leader_done_.wait(lock, [&] { return !has_leader_ || reached >= sequence; });
  if (reached >= sequence) return {};
  has_leader_ = true;
  lock.unlock();

  // Only a leader seals, so the latch is not needed to read what sealing changes.
  const Status status = catch_bad_alloc([&] {
    if (goal == Goal::written) {
      return sealed_through_ >= sequence && sealed_.body_size == 0 ? Status{} : write_all();
    }
    const Result<bool> ringed = goal == Goal::settled ? false : write_to_ring(goal);
    if (pool_.plan().is_shared) ring_block_ = {};
    if (!ringed || *ringed) return ringed.status();
    return goal == Goal::handed_over ? write_all() : write_and_flush();
  });

  lock.lock();
  has_leader_ = false;
  lock.unlock();
  leader_done_.notify_all();
  return status;
}

// False if the commits must go to the WAL itself. The ring holds a part of one group, so for a sync
// the groups before that must be durable. A drive that is out of flash should not be given anything
// twice.
Result<bool> Wal::write_to_ring(Goal goal) {
  const bool is_sync = goal == Goal::durable;
  if (!has_ring_ || sealed_.body_size != 0 || disk_.flash_ran_out()) return false;
  if (settled_ < sealed_through_) {
    if (is_sync) return false;
    // The blocks that are about to be overwritten have the only durable copy of some commits.
    if (durable_ > settled_) DELTALEAF_TRY(flush_sealed());
  }
  if (ring_block_.size() == 0) ring_block_ = Buffer::of_blocks(pool_, 1);
  std::unique_lock lock(latch_);
  const Prefix all{open_.body_size, open_.last};
  const auto fits = [&] { return kRingHeaderSize + all.size - open_.ringed.size <= kBlockSize; };
  if (!fits() && open_.handed_over.size > open_.ringed.size) {
    open_.ringed = open_.handed_over;
    ++open_.ring_blocks;
  }
  if (open_.ring_blocks >= layout_.ring.blocks || !fits() || half_full_ ||
      open_.names_large_values) {
    return false;
  }
  const std::size_t fresh = all.size - open_.ringed.size;
  copy_bytes(store(ring_block_.data() + kWalHeaderSize, head_),
             {open_.buffer.data() + kWalHeaderSize + open_.ringed.size, fresh});
  const std::uint64_t index = open_.ring_blocks;
  const bool in_doubt = settled_ < sealed_through_ || (index != 0 && durable_ < open_.ringed.last);
  const WalHeader header{.body_size = static_cast<std::uint32_t>(sizeof head_ + fresh),
                         .epoch = layout_.epoch,
                         .blocks_in_doubt = in_doubt ? 1U : 0U,
                         .first = open_.ringed.last + 1};
  const Address address = layout_.ring.start + index;
  const Run zeros = is_sync && index >= ring_reached_
                        ? zeros_ahead({address + 1, layout_.ring.blocks - index - 1})
                        : Run{};
  ring_reached_ = std::max(ring_reached_, index + 1 + zeros.blocks);
  // If the write fails, the block may hold anything.
  open_.handed_over = open_.ringed;
  lock.unlock();

  seal_wal_group(ring_block_.span(), header, ring_place(store_id_, index));
  DELTALEAF_TRY(is_sync ? disk_.write(address, ring_block_.span(), Content::wal)
                        : disk_.write_buffered(address, ring_block_.span(), Content::wal));
  DELTALEAF_TRY(write_zeros(zeros));
  DELTALEAF_TRY(is_sync ? disk_.flush() : Status{});
  lock.lock();
  open_.handed_over = all;
  handed_over_ = all.last;
  if (!is_sync) return true;
  open_.ringed = all;
  durable_ = all.last;
  ++open_.ring_blocks;
  return true;
}

Status Wal::write_and_flush() {
  const std::uint64_t before = blocks_written_;
  DELTALEAF_TRY(write_all());
  const bool is_small = blocks_written_ == before + 1;
  DELTALEAF_TRY(is_small ? write_zeros_ahead() : Status{});
  DELTALEAF_TRY(flush_sealed());
  if (is_small) small_syncs_ += 1;
  return {};
}

// A sync into a block that a file has never held also waits for the file system's journal, and
// makes it write several blocks. With zeros ahead of them, many syncs share that.
Run Wal::zeros_ahead(Run rest) const {
  const bool is_file = !disk_.trims({rest.start, 1});
  if (!is_file || small_syncs_ < kSyncsBeforeZeros || disk_.flash_ran_out()) return {};
  return {rest.start, std::min<std::uint64_t>({rest.blocks, small_syncs_, Disk::kMostZeroBlocks})};
}

Status Wal::write_zeros_ahead() {
  std::unique_lock lock(latch_);
  if (head_ <= reached_ || head_ >= std::min(new_until_, layout_.end())) return {};
  const Run zeros = zeros_ahead(layout_.locate(head_));
  reached_ = head_ + zeros.blocks;
  lock.unlock();
  return write_zeros(zeros);
}

Status Wal::write_zeros(Run run) {
  if (run.empty()) return {};
  const WriteRequest zeros = Disk::zeros_over(run);
  DELTALEAF_TRY(disk_.write({&zeros, 1}));
  disk_.count(Content::wal, run.blocks * kBlockSize);
  return {};
}

Status Wal::flush_sealed() {
  DELTALEAF_TRY(disk_.flush());
  const std::lock_guard lock(latch_);
  layout_.durable = head_;
  settled_ = sealed_through_;
  durable_ = sealed_through_;
  return {};
}

Status Wal::write_all() {
  DELTALEAF_TRY(write_sealed());
  seal();
  return write_sealed();
}

void Wal::seal() {
  std::unique_lock lock(latch_);
  if (open_.body_size == 0) return;
  const std::uint64_t stride = (layout_.end() - layout_.base) / kMarksPerWal;
  if (marks_.empty() || head_ > marks_.back().position + stride) {
    marks_.push_back({open_.first, head_});
  }
  std::swap(open_, sealed_);
  sealed_.position = head_;
  sealed_through_ = sealed_.last;
  const std::uint64_t plain_blocks = sealed_.blocks();
  head_ += plain_blocks;
  room_ -= plain_blocks;
  largest_group_ = std::max<std::uint64_t>(largest_group_, plain_blocks);
  half_full_ = false;
  WalHeader header{
      .epoch = layout_.epoch,
      .blocks_in_doubt = static_cast<std::uint32_t>(sealed_.position - layout_.durable),
      .first = sealed_.first};
  lock.unlock();

  header.is_packed = codec_ != Compression::none && plain_blocks > 1 && pack_sealed();
  header.body_size = static_cast<std::uint32_t>(sealed_.body_size);
  seal_wal_group(sealed_.buffer.span().first(sealed_.blocks() * kBlockSize), header,
                 {store_id_, sealed_.position});
  // Only the leader seals, so no group has been given the blocks that were saved.
  lock.lock();
  head_ -= plain_blocks - sealed_.blocks();
  room_ += plain_blocks - sealed_.blocks();
  blocks_written_ += sealed_.blocks();
}

// The group has its place already, so without the memory for this it is written as it is.
bool Wal::pack_sealed() {
  const std::string_view body(sealed_.buffer.data() + kWalHeaderSize, sealed_.body_size);
  const std::size_t most = (sealed_.blocks() - 1) * kBlockSize - kWalHeaderSize;
  try {
    const Buffer packed(pool_, most + kPieceHeaderSize + std::min(body.size(), kUsualPieceSize));
    char* end = packed.data();
    for (std::size_t offset = 0; offset < body.size(); offset += kUsualPieceSize) {
      end = store_piece(codec_, body.substr(offset, kUsualPieceSize), end);
      if (end > packed.data() + most) return false;
    }
    const std::string_view pieces(packed.data(), end);
    copy_bytes(sealed_.buffer.data() + kWalHeaderSize, pieces);
    sealed_.body_size = pieces.size();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

Status Wal::write_sealed() {
  if (sealed_.body_size == 0) return {};
  if (sealed_.names_large_values) {
    DELTALEAF_TRY(disk_.flush());
  }
  std::array<WriteRequest, kMaxWalRuns> requests;
  std::size_t count = 0;
  {
    const std::lock_guard lock(latch_);
    for (std::uint64_t done = 0; done < sealed_.blocks();) {
      const Run run = layout_.locate(sealed_.position + done);
      const std::uint64_t piece = std::min(run.blocks, sealed_.blocks() - done);
      requests[count++] =
          write_of(run.start, sealed_.buffer.span().subspan(done * kBlockSize, piece * kBlockSize));
      done += piece;
    }
  }
  DELTALEAF_TRY(disk_.write({requests.data(), count}));
  disk_.count(Content::wal, sealed_.blocks() * kBlockSize);
  handed_over_ = sealed_.last;
  const BudgetPlan& plan = pool_.plan();
  if (plan.is_shared || sealed_.buffer.size() > plan.wal_group()) sealed_.buffer = {};
  sealed_.body_size = 0;
  sealed_.names_large_values = false;
  return {};
}

Sequence Wal::overdue(std::uint64_t blocks) {
  const std::lock_guard lock(latch_);
  if (head_ - layout_.start <= blocks) return Sequence::none;
  const auto kept = std::ranges::lower_bound(marks_, head_ - blocks, {}, &Mark::position);
  return kept == marks_.end() ? sealed_through_ : kept->first - 1;
}

std::pair<WalLayout, WalPosition> Wal::layout_after(Sequence complete) {
  const std::lock_guard lock(latch_);
  WalLayout layout = layout_;
  if (complete >= sealed_through_) {
    layout.start = head_;
  } else if (const auto later = std::ranges::upper_bound(marks_, complete + 1, {}, &Mark::first);
             later != marks_.begin()) {
    layout.start = std::max(layout.start, std::prev(later)->position);
  }
  return {layout, head_};
}

void Wal::adopt(const WalLayout& layout) {
  const std::lock_guard lock(latch_);
  WalPosition end = layout.base;
  for (const Run& run : layout.runs) {
    end += run.blocks;
    const auto holds_it = [&](Run old) { return old.start <= run.start && run.end() <= old.end(); };
    if (std::ranges::none_of(layout_.runs, holds_it)) new_until_ = end;
  }
  layout_.base = layout.base;
  layout_.start = layout.start;
  layout_.runs = layout.runs;
  layout_.ring = layout.ring;
  has_ring_ = !layout_.ring.empty();
  room_ = layout_.end() - head_;
  blocks_held_ = layout_.blocks();
  if (room_ >= demand_) demand_ = 0;
  while (!marks_.empty() && marks_.front().position < layout_.start) marks_.pop_front();
}

}  // namespace deltaleaf::internal
