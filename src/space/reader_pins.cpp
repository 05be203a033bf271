#include "space/reader_pins.h"

#include <algorithm>

#include "base/errors.h"
#include "space/reader_lease.h"

namespace deltaleaf::internal {
namespace {

Result<BlockSet> blocks_of(StoredMap& map) {
  const Result<BlockSet> own = map.own_blocks();
  DELTALEAF_TRY(own);
  Result<BlockSet> blocks = map.tree_blocks();
  if (blocks) blocks->add(*own);
  return blocks;
}

}  // namespace

void ReaderPins::start(std::shared_ptr<FileMarks> marks, const Superblock& superblock, Disk& disk) {
  marks_ = std::move(marks);
  inherited_for_ = {FileMarks::Kind::generation, 0, superblock.generation};
  if (!marks_->others_have(inherited_for_)) return;
  if (!inherit(superblock, disk)) inherited_.add({Address{0}, disk.block_count()});
  if (inherited_.empty()) return;
  // What is in use now gets a pin when it turns to garbage.
  StoredMap map(disk, pool_, superblock.geometry.extent_unit());
  if (const Result<BlockSet> used = map.open(superblock) ? blocks_of(map) : BlockSet(pool_)) {
    inherited_.remove(*used);
  }
  for (const Run& run : superblock.wal.runs) inherited_.remove(run);
  inherited_.remove(superblock.reserve);
}

Status ReaderPins::inherit(const Superblock& superblock, Disk& disk) {
  const Result<std::vector<FileMarks::Span>> values = marks_->list_others(FileMarks::Kind::blocks);
  DELTALEAF_TRY(values);
  for (const FileMarks::Span& span : *values) {
    const std::uint64_t end = std::min(span.end, disk.block_count());
    if (span.begin < end) inherited_.add({Address{span.begin}, end - span.begin});
  }
  const Result<std::vector<FileMarks::Span>> maps = marks_->list_others(FileMarks::Kind::free_map);
  DELTALEAF_TRY(maps);
  for (const FileMarks::Span& span : *maps) {
    for (std::uint64_t mark = span.begin; mark < span.end; ++mark) {
      const BlobRef place = ReaderLease::map_marked_as(mark);
      if (place.address == superblock.free_map.address) continue;
      StoredMap map(disk, pool_, superblock.geometry.extent_unit());
      DELTALEAF_TRY(map.open_unchecked(place));
      const Result<BlockSet> blocks = blocks_of(map);
      DELTALEAF_TRY(blocks);
      inherited_.add(*blocks);
    }
  }
  return {};
}

void ReaderPins::close() {
  marks_.reset();
  pins_.clear();
  offered_.clear();
  inherited_.clear();
}

bool ReaderPins::reads_wal(FileMarks::Span generations) const {
  generations.kind = FileMarks::Kind::opening;
  return marks_->others_have(generations);
}

bool ReaderPins::any_reads_wal() const { return marks_ && reads_wal({}); }

void ReaderPins::allocated(Run blocks) {
  for (Pin& pin : pins_) {
    if (!pin.reads_wal) pin.born.add(blocks);
  }
}

void ReaderPins::hold_back(BlockSet& garbage, const Superblock& superblock) {
  const std::uint64_t generation = superblock.generation;
  constexpr std::size_t kMostReaderPins = 32;
  if (!marks_) return;
  const FileMarks::Span newest{FileMarks::Kind::generation, unpinned_from_, generation};
  if (marks_->others_have(newest)) {
    if (pins_.size() == kMostReaderPins) join_closest(pins_);
    pins_.push_back({TreePin(pool_), newest, reads_wal(newest), superblock.wal.end()});
  }
  unpinned_from_ = generation;
  if (pins_.empty()) return;
  BlockSet fresh = garbage;
  fresh.remove(offered_);
  for (Pin& pin : pins_) {
    BlockSet needed = fresh;
    needed.remove(pin.born);
    pin.kept.add(needed);
    pin.reads_wal &= superblock.wal.start < pin.wal_end;
  }
  offered_.add(fresh);
  remove_from(garbage);
}

std::uint64_t ReaderPins::drop_unused() {
  if (!inherited_.empty() && !marks_->others_have(inherited_for_)) inherited_.clear();
  std::uint64_t most = 0;
  std::erase_if(pins_, [&](const Pin& pin) {
    if (marks_->others_have(pin.generations)) return false;
    most = std::max(most, pin.kept.count());
    return true;
  });
  for (Pin& pin : pins_) pin.reads_wal = pin.reads_wal && reads_wal(pin.generations);
  return most;
}

void ReaderPins::remove_from(BlockSet& garbage) const {
  for (const Pin& pin : pins_) garbage.remove(pin.kept);
}

}  // namespace deltaleaf::internal
